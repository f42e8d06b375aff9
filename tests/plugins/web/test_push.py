import base64
import json
import time

import httpx2
import jwt
import pytest

from cognix.plugin import Delivery
from cognix_plugins.surfaces.web.push import notification
from cognix_plugins.surfaces.web.push_sender import Sender
from tests.plugins.web.harness import act, remember, serving
from tests.plugins.web.phone import Phone, point


def subscribed(service):
    phone = Phone()
    with serving(phone.answer) as port:
        phone.origin = f"http://127.0.0.1:{port}"
        phone.token = service.call("POST", "/tokens", {"scope": "browser"})["id"]
        service.call("POST", "/web/push/subscribe", phone.subscription())
        yield phone
        service.call("POST", "/web/push/unsubscribe", {"url": phone.subscription()["endpoint"]})


@pytest.fixture
def phone(service):
    yield from subscribed(service)


@pytest.fixture
def tablet(service):
    yield from subscribed(service)


def push_card(service, device):
    """Raise a card, wait until a device shows it, and deny it."""
    turn = act(service, remember("Tea"))
    card = service.card()
    service.until(lambda: card["id"] in [shown["tag"] for shown in device.shown])
    service.call("POST", f"/actions/{card['id']}/deny")
    service.reply(turn)
    return card


def test_a_card_arrives_encrypted_and_signed_even_after_a_restart(service, phone):
    key = service.call("GET", "/web/push")["key"]
    service.stop()
    service.start()

    card = push_card(service, phone)

    [(headers, body)] = phone.requests
    assert (phone.shown[0]["title"], phone.shown[0]["body"]) == ("Cognix needs you", card["title"])
    assert card["title"].encode() not in body
    assert (headers["Content-Encoding"], headers["Urgency"]) == ("aes128gcm", "high")
    assert int(headers["TTL"]) > 0
    token, sent_key = headers["Authorization"].removeprefix("vapid t=").split(", k=")
    public = point(base64.urlsafe_b64decode(f"{key}="))
    claims = jwt.decode(token, public, ["ES256"], audience=phone.origin)
    assert (sent_key, claims["sub"][:7]) == (key, "mailto:")
    assert claims["exp"] <= time.time() + 24 * 3600


def test_one_signature_serves_a_push_service_for_hours(tmp_path, monkeypatch):
    sender, start = Sender(tmp_path / "key.pem", ""), time.time()

    def signed(hours, host="a.example"):
        monkeypatch.setattr(time, "time", lambda: start + hours * 3600)
        return sender._signature(httpx2.URL(f"https://{host}/{hours}"))

    first = signed(0)
    assert signed(2) == first != signed(2, "b.example")
    assert signed(11) != first


def test_a_notice_arrives(service, phone):
    service.call("POST", "/watches", {"kind": "agent.failed", "urgent": True})
    service.call("POST", "/notify", {"state": "failed", "name": "café-🙂"})

    assert "café-🙂" in service.until(lambda: phone.shown)[0]["body"]


def test_a_busy_push_service_is_asked_again_and_other_devices_are_told_once(service, phone, tablet):
    phone.statuses = [429]

    push_card(service, phone)

    assert (len(phone.requests), len(phone.shown), len(tablet.shown)) == (2, 1, 1)


@pytest.mark.parametrize("status", [404, 410])
def test_a_subscription_that_has_ended_is_dropped(service, phone, tablet, status):
    phone.statuses = [status]

    for _ in "12":
        push_card(service, tablet)

    assert len(phone.requests) == 1


def test_a_revoked_browser_gets_nothing_more(service, phone, tablet):
    service.call("DELETE", f"/tokens/{phone.token}")

    for _ in "12":
        push_card(service, tablet)

    assert phone.requests == []


def test_a_refusal_shows_in_health_without_the_endpoint_and_holds_up_nobody(service, phone, tablet):
    phone.statuses = [403]

    push_card(service, tablet)

    [warning] = service.until(lambda: service.call("GET", "/health")["warnings"])
    assert "403" in warning
    assert "secret-path" not in warning + service.log


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"endpoint": "http://push.invalid/x"}, "https"),
        ({"p256dh": "AAAA"}, "not a push subscription"),
        ({"auth": "AAAA"}, "16 bytes"),
    ],
)
def test_a_subscription_that_cannot_work_is_refused(service, phone, change, cause):
    response = service.http.post("/web/push/subscribe", json=phone.subscription() | change)

    assert response.status_code == 400
    assert cause in response.json()["error"]["message"]


def notice(text):
    return {"id": "m_1", "role": "notice", "text": text, "notice": {"urgent": False}}


@pytest.mark.parametrize(
    "delivery",
    [
        Delivery("message.added", notice("Late"), silent=True),
        Delivery("message.added", {"id": "m_1", "role": "assistant", "text": "Hello"}),
        Delivery("action.changed", {"id": "a_1", "state": "applied"}),
    ],
)
def test_silent_deliveries_replies_and_settled_cards_are_not_pushed(delivery):
    assert notification(delivery) is None


@pytest.mark.parametrize("character", ["🙂", "\x01"])
def test_the_longest_notice_fits_in_one_push(character):
    content = notification(Delivery("message.added", notice(character * 9000)))

    assert len(json.dumps(content, ensure_ascii=False).encode()) <= 3993
