import ipaddress
import os
import sys
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings

from core import state
from core.address import ADDRESS, DEFAULT_HOST, DEFAULT_PORT, public_address
from core.roles import ADMIN
from core.wake import wake
from crawler.sample_links import point_sample_at
from voc_site.installation import create_first_admin
from voc_site.management import base
from voc_site.supervisor import check_address, run_command, supervise


class Command(base.Command):
    help = "Start the web server, the workers and the scheduler. Ctrl-C or SIGTERM stops them all."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--host", metavar="H", default=DEFAULT_HOST)
        parser.add_argument("--port", metavar="P", type=int, default=DEFAULT_PORT)

    def run(self, **options: Any) -> None:
        host, port = check_address(options["host"], options["port"]), options["port"]
        ip = ipaddress.ip_address(host)
        shown = DEFAULT_HOST if ip.is_unspecified else f"[{host}]" if ip.version == 6 else host
        if not (settings.VOC_URL or os.environ.get("VOC_ALLOWED_HOSTS")):
            # Whoever opens the server to the network wants it to answer under the names it has there.
            os.environ["VOC_ALLOWED_HOSTS"] = shown if ip.is_loopback else "*"
        state.put(ADDRESS, f"http://{shown}:{port}")
        point_sample_at(public_address())

        if os.geteuid() == 0:
            print("VoC is running as root; outside a container, give it a user of its own.", file=sys.stderr)
        if state.get("encoder") is None and not run_command("prepare"):
            print("Messages will be stored, and processed once the models can be loaded.", file=sys.stderr)
        supervise(host, port, on_ready=self._announce)

    def _announce(self) -> None:
        password = create_first_admin()
        self.stdout.write(f"\nVoC is running at {public_address()}/ with its data in {settings.DATA_DIR}")
        if password:
            self.stdout.write(f"Username: {ADMIN}\nPassword: {password}\nThe password is shown only this once.")
        else:
            self.stdout.write(f"Forgotten your password? Run: {Path(sys.argv[0]).name} changepassword {ADMIN}")
        self.stdout.flush()
        wake("keep_up")
