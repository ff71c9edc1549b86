"""Finding an action's targets in a look, and saying why a step could not be taken."""

from costmodel._actions.base import Action, Refs
from costmodel._drivers.base import Observation


class StepFailed(Exception):
    def __init__(self, cause: str, detail: str = "", seen: Observation | None = None) -> None:
        """The cause is stored in the run file. The detail may quote the screen, so it is only shown."""
        super().__init__(f"{cause}: {detail}" if detail else cause)
        self.cause, self.seen = cause, seen


def references(action: Action, seen: Observation, alone: bool = True) -> Refs | None:
    """None if a target is missing. Unless it must be `alone`, the first of several matches is taken."""
    refs = {}
    for target in action.targets:
        if not (matches := target.matches(seen.elements)):
            return None
        if alone and len(matches) > 1:
            raise StepFailed("the target is ambiguous", f"{len(matches)} elements match {target}; add nth: 1")
        refs[target] = matches[0].ref or ""
    return refs


def partial_note(seen: Observation) -> str:
    return "" if seen.whole else "; the driver's last look left elements out"


def missing_target(action: Action, observation: Observation) -> str:
    target = next((each for each in action.targets if not each.matches(observation.elements)), None)
    role = target.role.lower() if target and target.role else None
    usable = [each for each in observation.elements if each.ref and each.name]
    shown = [f'{each.role} "{each.name}"' for each in [each for each in usable if each.role == role] or usable]
    more = f" and {len(shown) - 12} more" if len(shown) > 12 else ""
    names = ", ".join(shown[:12]) or "nothing with a name"
    return f"there is no {target}; the screen has {names}{more}{partial_note(observation)}"
