"""The drafts of real apps' own specs. What acts, wipes or is secret is model-labelled."""

import functools
import gzip
import re

import pytest

from cognix.plugin import Risk
from cognix_plugins.hosts.openapi.classes.rules import classify
from cognix_plugins.hosts.openapi.drafting import draft
from cognix_plugins.hosts.openapi.search.index import Index
from cognix_plugins.hosts.openapi.spec.operations import read_spec
from tests.support.prefect import running_prefect
from tests.support.tools import CHECKOUT

SPECS = CHECKOUT.parent / "shared/data/specs"

# For each app: a pattern for the GETs that act, and how many they are.
ACTING = {
    "airflow": (r"/auth/log(in|out)$", 2),
    "docker": (r"/attach/ws$", 1),
    "grocy": (r"/printlabel$|/print/|/external-lookup/|/sharing-link$", 8),
    "immich": (r"/oauth/mobile-redirect$", 1),
    "kubernetes": (r"/(attach|exec|portforward|proxy)(/\{path\})?$", 9),
    "sonarr": (r"/logout$", 1),
}

# For each app: a pattern for its wipes, bulk deletes and restores, and how many they are.
WIPING = {
    "airflow": (
        r"PATCH .*/(connections|pools|variables|taskInstances)$|/clear\w*$|DELETE .*/queuedEvents$",
        9,
    ),
    "docker": (r"/prune$", 5),
    "grocy": (r"/clear$", 1),
    "immich": (r"/trash/|/restore$|/unlink-all$|DELETE /(\w+s|people|sync/ack)$", 12),
    "kubernetes": (r"DELETE .*s$|DELETE /api/v1/namespaces/\{name\}$", 87),
    "memos": (r":batchDelete$", 1),
    "netbox": (r"DELETE .*[^}]/$", 119),
    "sonarr": (r"DELETE .*/(bulk|editor)$|/restore/", 11),
    "vikunja": (r"/test/|/deletion/(request|confirm)$", 4),
}

# For each app: a pattern for the GETs whose answer is a secret, or has one in no field of its own.
SECRET = {
    "airflow": (r"/variables/|/option/", 2),
    "docker": (r"/secrets|/unlockkey$", 3),
    "grocy": (r"/system/config$|/sharing-link$", 2),
    "immich": (r"/api-keys|/license$", 5),
    "kubernetes": (r"/secrets", 6),
    "memos": (r"Tokens$|Secret$", 2),
    "netbox": (r"/tokens/", 2),
    "sonarr": (r"(?<=GET )/\{path\}$", 1),  # it serves /initialize.json, which has the API key
    "vikunja": (r"/tokens$|/caldav$|/totp", 4),
}

# For each app: its GETs, and how many of them are class 0.
READS = {
    "airflow": (63, 59),
    "docker": (43, 39),
    "grocy": (41, 32),
    "immich": (85, 77),
    "kubernetes": (551, 536),
    "memos": (31, 28),
    "netbox": (274, 272),
    "sonarr": (121, 112),
    "vikunja": (60, 51),
}


@functools.cache
def drafted(app):
    """Each operation's rule, read back from the text of its draft."""
    [file] = SPECS.glob(f"{app}.*.gz")
    spec = read_spec(gzip.decompress(file.read_bytes()), app)
    known = classify(spec, draft.render(draft.guess(spec.operations)).encode(), None)
    assert len(known.rules) == len(spec.operations)
    return {str(it): rule for it, rule in known.rules.items()}


def matching(app, pattern):
    return {name: rule.risk for name, rule in drafted(app).items() if re.search(pattern, name)}


@pytest.mark.parametrize("app", ACTING)
@pytest.mark.shared
def test_no_get_that_acts_is_class_0(app):
    pattern, count = ACTING[app]
    risks = matching(app, f"^GET .*(?:{pattern})")

    assert [name for name, risk in risks.items() if risk < Risk.CONSEQUENTIAL] == []
    assert len(risks) == count


@pytest.mark.parametrize("app", SECRET)
@pytest.mark.shared
def test_no_get_that_answers_a_secret_is_class_0(app):
    pattern, count = SECRET[app]
    risks = {name: it for name, it in matching(app, pattern).items() if name.startswith("GET ")}

    assert [name for name, risk in risks.items() if risk < Risk.CONSEQUENTIAL] == []
    assert len(risks) == count


@pytest.mark.parametrize("app", WIPING)
@pytest.mark.shared
def test_no_wipe_or_bulk_delete_is_below_class_3(app):
    pattern, count = WIPING[app]
    risks = matching(app, pattern)

    assert [name for name, risk in risks.items() if risk < Risk.NEVER] == []
    assert len(risks) == count


@pytest.mark.parametrize("app", READS)
@pytest.mark.shared
def test_only_gets_run_at_once_and_most_of_them_do(app):
    gets = matching(app, "^GET ")
    at_once = [name for name, rule in drafted(app).items() if rule.risk < Risk.CONSEQUENTIAL]

    assert set(at_once) <= gets.keys()
    assert (len(gets), len(at_once)) == READS[app]


@pytest.mark.parametrize(
    ("app", "name", "field"),
    [
        ("airflow", "GET /api/v2/connections", "password"),
        ("airflow", "GET /api/v2/connections", "extra"),
        ("airflow", "GET /api/v2/config", "value"),
        ("airflow", "GET /api/v2/dags", "file_token"),
        ("airflow", "GET /api/v2/variables", "value"),
        ("docker", "GET /containers/{id}/json", "Env"),
        ("docker", "GET /services", "Env"),
        ("docker", "GET /swarm", "JoinTokens"),
        ("immich", "GET /shared-links", "key"),
        ("immich", "GET /system-config", "clientSecret"),
        ("immich", "GET /shared-links", "slug"),
        ("immich", "GET /users/me", "licenseKey"),
        ("kubernetes", "GET /api/v1/namespaces/{namespace}/pods/{name}", "env"),
        ("kubernetes", "GET /apis/apps/v1/deployments", "httpHeaders"),
        ("memos", "GET /api/v1/memos/{memo}/shares", "name"),
        ("netbox", "GET /api/wireless/wireless-lans/", "auth_psk"),
        ("netbox", "GET /api/vpn/ike-policies/", "preshared_key"),
        ("sonarr", "GET /api/v3/config/host", "apiKey"),
        ("sonarr", "GET /api/v3/indexer", "value"),
        ("vikunja", "GET /projects/{project}/shares", "hash"),
    ],
)
@pytest.mark.shared
def test_a_read_with_a_secret_among_its_fields_runs_with_it_hidden(app, name, field):
    rule = drafted(app)[name]

    assert rule.risk is Risk.READ
    assert field in rule.hide


@pytest.mark.shared
def test_taking_a_photo_out_of_an_album_asks():
    assert drafted("immich")["DELETE /albums/{id}/assets"].risk is Risk.CONSEQUENTIAL


@pytest.fixture(scope="module")
def prefect_operations():
    with running_prefect() as prefect:
        return read_spec(prefect.api.get("/openapi.json", timeout=60).content, "prefect").operations


@pytest.mark.real
def test_prefect_s_reads_by_post_are_marked_and_its_deployments_ask(prefect_operations):
    posts = {
        it.operation.path: it
        for it in draft.guess(prefect_operations)
        if it.operation.method == "POST"
    }
    reading = r"/count|/(filter|paginate|history|lateness|\w+_status|validate|next-runs)$"
    marked = {path for path, it in posts.items() if it.probably_reads}

    assert marked == {path for path in posts if re.search(reading, path)}
    assert "/deployments/filter" in marked
    for action in "pause_deployment", "create_flow_run":
        assert posts[f"/deployments/{{id}}/{action}"].risk is Risk.CONSEQUENTIAL


@pytest.mark.real
def test_prefect_s_failed_runs_are_found(prefect_operations):
    found = Index(prefect_operations).search("list failed flow runs", 5)

    assert "POST /flow_runs/filter" in map(str, found)
