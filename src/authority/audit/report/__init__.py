"""One self-contained HTML page about a log, of a bounded size whatever the log's length."""

from authority.audit.report.page import write_report

__all__ = ["write_report"]
