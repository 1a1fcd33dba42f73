"""The kinds of scenario step, and who signs each unless the step says `by`."""

from datetime import timedelta

VALIDITY = timedelta(days=1)
SIGNERS = {
    kind: signer
    for signer, kinds in {
        "agent": "order check replace cancel protect close dispatch accept",
        "owner": "amend halt resume approve reject enroll revoke",
        "venue": "prices fill closed replaced statement transfer tick income correct split closing",
        "worker": "submit",
        "data": "facts",
    }.items()
    for kind in kinds.split()
}


def kind_of(step):
    return next(key for key in step if key in SIGNERS or key == "resend")


def signers_of(step):
    signers = step.get("by", SIGNERS[kind_of(step)])
    return [signers] if isinstance(signers, str) else list(signers)
