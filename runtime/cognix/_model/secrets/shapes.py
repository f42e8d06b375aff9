"""The sure grade: registered values, well-known keys, private key blocks and secret addresses."""

import re

from .patterns import Runs, pattern
from .spans import REDACTED, hide

# Well-known keys: how each begins, and the rest of it.
_KEYS = (
    (r"sk-(?:ant|proj|or)-", r"[\w-]{12,}"),
    (r"(?:sk|xai|pplx)-", r"(?=[\w-]{0,80}(?:[A-Z]|\w{16}))[\w-]{20,}"),  # not a branch's name
    (r"[sr]k_(?:live|test)_", r"\w{16,}"),  # Stripe
    (r"whsec_", r"[A-Za-z0-9+/]{20,}=*"),  # the signing secret of a webhook
    # GitHub, Groq, Hugging Face, npm, Replicate, DigitalOcean, Shopify, Linear, Notion, Supabase
    (r"(?:gh[pousr]|gsk|hf|npm|r8|do[opr]_v1|shp(?:at|ca|pa|ss)|lin_api|ntn|sbp)_", r"[^\W_]{30,}"),
    (r"(?:github_pat_|pypi-AgE|cgx_)", r"[\w-]{20,}"),  # the last is our own
    (r"gl(?:pat|rt|dt|ptt|cbt|oas)-", r"[\w-]{20,}(?:\.\w\w\.\w{9,})?"),  # GitLab
    # Docker Hub, Grafana, Sentry, Netlify, Figma, PlanetScale, Supabase, LangSmith
    (
        r"(?:dckr_pat|glsa|glc|sntry[su]|nfp|figd|pscale_(?:tkn|pw)|sb_secret|lsv2_[ps][tk])_",
        r"(?=[a-z_-]{0,40}[A-Z0-9])[\w+/-]{24,}=*",
    ),
    (r"(?:xox[abcdeprs]|xapp)-", r"(?=[a-z-]{0,20}[A-Z0-9])[\w-]{10,}"),  # Slack
    (r"(?:AKIA|ASIA)", r"[A-Z0-9]{16}\b"),  # AWS
    (r"(?:AIza|1//0)", r"[\w-]{30,}"),  # Google
    (r"(?:ya29\.(?:c\.)?|GOCSPX-)", r"[\w-]{20,}"),  # Google's OAuth
    (r"SG\.", r"[\w-]{16,}+\.[\w-]{16,}"),  # SendGrid
    (
        r"(?:hv[sbr]|dp\.(?:pt|st|sa|ct)(?:\.[a-z_]{1,20})?)\.",
        r"(?![a-z_]{24})[\w-]{24,}",
    ),  # vaults
    (r"APP_USR-", r"\d{6,20}-\d{6}-[0-9a-f]{32}-\d+"),  # Mercado Pago
    (r"tskey-", r"[a-z]{3,10}-\w{6,20}-\w{16,}"),  # Tailscale
    (r"(?:AGE-SECRET-KEY-1|SWMTKN-1-|SWMKEY-1-|ATATT3|sq0(?:atp|csp)-)", r"[\w+/=-]{20,}"),
    (r"(?:PMAK-|NRAK-|xkeysib-|rubygems_|dapi)", r"(?=[A-Fa-f0-9]{24}|[A-Z0-9]{24})[\w-]{24,}"),
    (r"[0-9a-f]{12}", r"[0-9a-f]{20}(?:\.[A-Za-z0-9]{16}|-us\d\d?)\b"),  # z.ai, Mailchimp
    (r"(?:bot)?\d{8,12}:", r"(?![0-9a-f-]{34})[\w-]{34,}"),  # Telegram
    (r"[MNO][TDjz][A-Za-z0-9]{6}", r"[A-Za-z0-9]{16,18}\.[\w-]{6}\.[\w-]{27,}"),  # Discord
    (r"eyJ", r"[\w-]{8,}+\.[\w-]{8,}+\.[\w-]{8,}"),  # JSON Web Tokens
)
WORD_START = r"(?:(?<![\w-])|(?<=\\[nrt])|(?<=%[23][0-9A-F]))"
KEY_START = "|".join(start for start, _ in _KEYS)
_KEY = pattern(f"{WORD_START}(?:{'|'.join(start + rest for start, rest in _KEYS)})", re.ASCII)
_LONG_WORDS = Runs("_.:+/=%\\-", least=15)
"""Where a key can be. Finding these first is several times faster than `_KEY` alone."""

# Whoever knows one of these addresses can post to it. The rest of the path is the secret.
WEBHOOK_START = (
    r"hooks\.slack\.com/(?:services|workflows|triggers)/|discord(?:app)?\.com/api/(?:v\d+/)?webhooks/"
    r"|office\.com/webhook(?:b2)?/|hooks\.zapier\.com/hooks/catch/"
    r"|maker\.ifttt\.com/trigger/[\w/-]{1,80}/key/"
)
_WEBHOOK = pattern(rf"({WEBHOOK_START})(?![A-Z0/]*X{{4}})[\w/@-]{{12,}}", re.ASCII)

PEM_BEGIN = r"-----BEGIN[A-Z0-9 ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----"
_PEM_HAS_BODY = r"(?=.{0,200}?(?:MII|[A-Za-z0-9+/]{16})|[\w\s+/=]*-----END)"
_PEM_WHOLE = _PEM_HAS_BODY + r"(?:(?!-----).)*+-----END[A-Z0-9 ]{0,50}-----"
_PEM_CUT = r"(?:(?:\s|\\[nr])++[A-Za-z0-9+/=]{16,})+"
_PEM = pattern(f"{PEM_BEGIN}(?:{_PEM_WHOLE}|{_PEM_CUT})", re.DOTALL)

_SHORTEST_KNOWN = 8

known: list[str] = []
"""The registered values, longest first, so that one inside another leaves no remains."""


def register_secret(value: str) -> None:
    """Have `redact` hide this exact value from now on, whatever it looks like."""
    if len(value) >= _SHORTEST_KNOWN and value not in known and value not in REDACTED:
        known.insert(sum(len(other) > len(value) for other in known), value)


def holds_known_secret(text: str) -> bool:
    return any(secret in text for secret in known)


def hide_sure(text: str) -> str:
    for secret in known:
        text = text.replace(secret, REDACTED)
    if "-----BEGIN" in text:
        text = _PEM.sub(REDACTED, text)
    if ".com/" in text:
        text = _WEBHOOK.sub(rf"\1{REDACTED}", text)
    keys = [key.span() for word in _LONG_WORDS.find(text) for key in _KEY.finditer(text, *word)]
    return hide(text, keys) if keys else text
