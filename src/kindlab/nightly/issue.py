"""The one tracking issue: open while the night fails, and closed once it passes."""

from typing import Any

from kindlab.nightly.conclusion import Conclusion
from kindlab.nightly.github import WorkflowRun
from kindlab.supply.cache import fingerprint

_MARK = "<!-- kindlab-nightly"
_BODY_LIMIT = 65_536
_INSIDERS = {"OWNER", "MEMBER", "COLLABORATOR"}


def keep(run: WorkflowRun, conclusion: Conclusion) -> str:
    """Says what it did."""
    github, path = run.github, f"/repos/{run.repository}/issues"
    link = f"[this run]({run.url})"
    with github.understood():
        issue = next(filter(_is_ours, github.pages(path, state="open", direction="asc")), None)
        mark = f"{_MARK} {fingerprint(conclusion.problems)} -->"
        body = f"{mark}\nEach night rewrites this. The evidence is in the artifacts of {link}.\n\n"
        content = {
            "title": f"Nightly: {conclusion.headline}",
            "body": body + conclusion.markdown(_BODY_LIMIT - len(body)),
        }
        if not issue:
            if not conclusion.status:
                return "The night passed, and no issue is open."
            return f"Opened #{github.send('POST', path, content)['number']}."
        number = int(issue["number"])
        if not conclusion.status:
            closed = {"state": "closed", "state_reason": "completed"}
            github.send("PATCH", f"{path}/{number}", closed)
            github.send("POST", f"{path}/{number}/comments", {"body": f"Passing as of {link}."})
            return f"Closed #{number}."
        # An edit notifies nobody and a comment everybody, so comment only on news.
        if not issue["body"].startswith(mark):
            news = f"What fails has changed in {link}: {conclusion.headline}."
            github.send("POST", f"{path}/{number}/comments", {"body": news})
        github.send("PATCH", f"{path}/{number}", content)
        return f"Updated #{number}."


def _is_ours(issue: Any) -> bool:
    """Anybody can copy the mark into an issue, so its author counts too."""
    is_bot = (issue["user"] or {}).get("type") == "Bot"
    return (
        "pull_request" not in issue
        and (issue.get("body") or "").startswith(_MARK)
        and (is_bot or issue.get("author_association") in _INSIDERS)
    )
