import json
from typing import Any

from core.errors import Refusal
from voc_site.management import base


class Command(base.Command):
    help = "Name what is wrong with this install, and the fix. The status is non-zero if anything is."

    def run(self, **options: Any) -> None:
        from voc_site.doctor import examine

        findings = examine()
        lines = (f"{area:14} {text}" for area, problems in findings.items() for text in problems or ["fine"])
        self.stdout.write(json.dumps(findings) if options["json"] else "\n".join(lines))
        if count := sum(map(len, findings.values())):
            raise Refusal(f"{count} problem{'s' * (count > 1)} found.")
