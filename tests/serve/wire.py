"""Requests made by hand, as a client in another language would."""

import json
import secrets
from base64 import b64decode
from datetime import timedelta

import httpx

from authority import Envelope
from authority.log import envelopes


def command(site, key, kind="abstain", body=None, expires_in=timedelta(minutes=1)):
    body = json.dumps({"symbol": "NVDA", "reason": "waiting"} if body is None else body)
    payload = envelopes.command_payload(
        site.id, secrets.token_hex(8), kind, site.now + expires_in, body
    )
    return envelopes.sign(Envelope(payload=payload), key)


def forged(site, victim, **command_options):
    """It names the victim's key, with a signature over something else."""
    text = command(site, victim, **command_options)
    return text.model_copy(update={"signatures": command(site, victim).signatures})


def request(method, url, **options):
    return httpx.request(method, url, trust_env=False, verify=False, timeout=60, **options)


def post(site, body, route="commands"):
    content = envelopes.to_dsse(body) if isinstance(body, Envelope) else body
    return request("POST", f"{site.url}/v1/accounts/{site.id}/{route}", content=content)


def answer(response):
    return json.loads(b64decode(response.json()["payload"]))


def metric(url, name):
    lines = request("GET", f"{url}/metrics").text.splitlines()
    return sum(float(line.split()[-1]) for line in lines if line.startswith(name))
