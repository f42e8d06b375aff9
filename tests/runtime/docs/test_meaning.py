"""Search by meaning, in a real service, with the real model from the hub."""

import os

import psutil
import pytest

from cognix.testing import Service

pytestmark = [pytest.mark.real, pytest.mark.timeout(900)]

PAGES = {
    "backups.md": "# Backups\n\nA snapshot of the database is taken each night.",
    "look.md": "# Appearance\n\nPick a dark theme in the side panel.",
    "users.md": "# Accounts\n\nInvite a colleague by email.",
}
QUESTION = "como faço uma cópia de segurança do banco de dados?"
HUB = {name: value for name, value in os.environ.items() if name.startswith(("HF_", "SSL_CERT"))}


@pytest.fixture
def config(indexed, folder):
    indexed(PAGES)
    return {"host": {"docs": [folder]}}


def first(service, query):
    results = service.http.get("/docs", params={"q": query}).json()["results"]
    return results[0]["path"] if results else None


def test_the_model_downloads_by_itself_and_then_works_offline(tmp_path, config, indexed):
    env = {**HUB, "COGNIX_SEARCH_MODEL": ""}
    with Service(tmp_path / "home", config, env=env, timeout=800) as service:
        assert first(service, "dark theme") == "look.md"
        assert first(service, QUESTION) != "backups.md"
        service.until(lambda: first(service, QUESTION) == "backups.md")
        assert "Downloading model.safetensors" in service.log

    with Service(tmp_path / "home", env={**env, "HF_HUB_OFFLINE": "1"}, timeout=300) as service:
        indexed({"bills.md": "# Invoices\n\nPay by credit card."})
        service.until(lambda: first(service, "pagar a fatura com cartão") == "bills.md")
        workers = psutil.Process(service.pid).children(recursive=True)
        psutil.Process(service.pid).kill()

        assert workers
        service.until(lambda: not any(map(is_alive, workers)))


def test_with_no_model_and_no_network_search_goes_by_words(tmp_path, config):
    env = {"COGNIX_SEARCH_MODEL": "", "HF_HUB_OFFLINE": "1"}
    with Service(tmp_path / "home", config, env=env) as service:
        service.until(lambda: "Search goes by words alone" in service.log)

        assert first(service, "dark theme") == "look.md"


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
