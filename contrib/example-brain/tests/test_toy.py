from cognix.testing import brain_suite

TestToy = brain_suite("toy")
