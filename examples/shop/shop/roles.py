"""Who may do what."""


def role_of(session: dict[str, str]) -> str:
    return "manager" if session.get("role") == "manager" else "customer"


def may_refund(session: dict[str, str]) -> bool:
    return role_of(session) == "manager"
