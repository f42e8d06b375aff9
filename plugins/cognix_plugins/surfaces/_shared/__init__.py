"""What more than one surface needs."""
