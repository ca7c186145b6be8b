"""The product's settings, kept away from a developer's own data whatever their environment and `.env` say."""

import atexit
import os
import shutil
import tempfile

data_dir = tempfile.mkdtemp(prefix="voc-tests-")
atexit.register(shutil.rmtree, data_dir, ignore_errors=True)
database_url = os.environ["TEST_DATABASE_URL"] if os.environ.get("TEST_ON_POSTGRES") else ""
os.environ.update(VOC_DATA_DIR=data_dir, DATABASE_URL=database_url, REDIS_URL="", VOC_URL="", VOC_ENCODER="")
os.environ["OMP_NUM_THREADS"] = "1"  # The tests run side by side, and each would want every core.
os.mkdir(f"{data_dir}/broker")  # noqa: PTH102

from voc_site.settings import *  # noqa: E402, F403
from voc_site.settings import DATABASES  # noqa: E402

# A file, not memory: jobs and browser tests use the database from several threads.
DATABASES["default"]["TEST"] = {"NAME": f"voc_test_{os.getpid()}" if database_url else f"{data_dir}/test.sqlite3"}
DATABASES["default"]["CONN_MAX_AGE"] = 0
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
