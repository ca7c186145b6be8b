"""Settings come from the environment or from `.env`. docs/configuration.md describes each."""

import os
import re
from datetime import timedelta
from pathlib import Path
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo

import django_stubs_ext
import environ
from django.core.exceptions import ImproperlyConfigured
from django.templatetags.static import static
from django.utils.functional import lazy

from voc_site.secret_key import stored_secret_key

django_stubs_ext.monkeypatch()  # Lets admin and form classes name their model, as `ModelAdmin[Message]`.

env = environ.Env()
if Path(".env").is_file():
    env.read_env(".env")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")  # Or its idle threads spin on the cores that the encoder needs.
os.environ.setdefault("GOMP_SPINCOUNT", "10000")  # The same for PyTorch, which otherwise crawls on a busy machine.

DATA_DIR = Path(env.str("VOC_DATA_DIR", "") or "voc-data").expanduser().resolve()
SAMPLE_COMPANY = Path(__file__).parent / "sample"
VOC_ENCODER = env.str("VOC_ENCODER", "")
VOC_DEVICE = env.str("VOC_DEVICE", "auto")
VOC_URL = env.str("VOC_URL", "").rstrip("/")
VOC_METRICS_TOKEN = env.str("VOC_METRICS_TOKEN", "")
if not re.fullmatch(r"\d{1,5}", retention := env.str("VOC_RETENTION_DAYS", "") or "0"):
    raise ImproperlyConfigured("VOC_RETENTION_DAYS must be a whole number of days, below 100,000.")
VOC_RETENTION_DAYS = int(retention)
if VOC_DEVICE not in ("auto", "cpu", "cuda"):
    raise ImproperlyConfigured("VOC_DEVICE must be auto, cpu or cuda.")
if VOC_URL and not VOC_URL.startswith(("http://", "https://")):
    raise ImproperlyConfigured("VOC_URL must start with http:// or https://.")

# Security

DEBUG = env.bool("VOC_DEBUG", False)
SECRET_KEY_IS_GENERATED = not env.str("VOC_SECRET_KEY", "")
SECRET_KEY = lazy(stored_secret_key, str)(DATA_DIR) if SECRET_KEY_IS_GENERATED else env.str("VOC_SECRET_KEY")
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *env.list("VOC_ALLOWED_HOSTS", default=[])]
if VOC_URL:
    ALLOWED_HOSTS.append(urlsplit(VOC_URL).hostname or "")
    CSRF_TRUSTED_ORIGINS = [VOC_URL]
if VOC_URL.startswith("https://"):
    SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_HSTS_SECONDS = 180 * 24 * 3600
SILENCED_SYSTEM_CHECKS = [
    "security.W005",  # The host's other subdomains, and browsers' preload lists, are not VoC's to decide.
    "security.W021",
    "security.W008",  # The proxy redirects to HTTPS; health checks and metrics come past it, in plain HTTP.
]
AUTHENTICATION_BACKENDS = ["axes.backends.AxesStandaloneBackend", "django.contrib.auth.backends.ModelBackend"]
AXES_FAILURE_LIMIT = 10
AXES_COOLOFF_TIME = timedelta(minutes=15)
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]  # Behind a proxy everyone has one address.
AXES_RESET_ON_SUCCESS = True
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False
AXES_LOCKOUT_TEMPLATE = "locked_out.html"
AXES_DISABLE_ACCESS_LOG = True
AXES_ENABLE_ADMIN = False
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator", "OPTIONS": {"min_length": 10}},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
LOGIN_URL = "admin:login"
LOGIN_REDIRECT_URL = "home"
LOGOUT_REDIRECT_URL = "admin:login"
DATA_UPLOAD_MAX_MEMORY_SIZE = 10 * 1024 * 1024

# Storage

if env.str("DATABASE_URL", ""):
    if not env.str("DATABASE_URL").startswith(("postgres://", "postgresql://", "sqlite://")):
        raise ImproperlyConfigured("DATABASE_URL must look like postgres://user:password@host/database.")
    DATABASES = {"default": env.db_url("DATABASE_URL")}
else:
    DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": DATA_DIR / "voc.sqlite3"}}
DATABASES["default"].update(CONN_MAX_AGE=600, CONN_HEALTH_CHECKS=True)
if DATABASES["default"]["ENGINE"].endswith("sqlite3"):
    DATABASES["default"]["ENGINE"] = "core.sqlite"
    # A deferred transaction that meets another writer fails at once; an immediate one waits its turn.
    DATABASES["default"]["OPTIONS"] = {
        "transaction_mode": "IMMEDIATE",
        "timeout": 30,
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA secure_delete=ON",
    }
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

# E-mail, for alerts and the weekly digest

if env.str("VOC_EMAIL_URL", ""):
    vars().update(env.email_url("VOC_EMAIL_URL"))
EMAIL_CONFIGURED = bool(env.str("VOC_EMAIL_URL", ""))
EMAIL_TIMEOUT = 20
DEFAULT_FROM_EMAIL = env.str("VOC_EMAIL_FROM", "voc@localhost")

# Celery

CELERY_BROKER_URL = env.str("REDIS_URL", "") or "filesystem://localhost"
if CELERY_BROKER_URL == "filesystem://localhost":
    CELERY_BROKER_TRANSPORT = "core.broker:Transport"
    CELERY_BROKER_TRANSPORT_OPTIONS = {
        "data_folder_in": str(DATA_DIR / "broker"),
        "data_folder_out": str(DATA_DIR / "broker"),
        "control_folder": str(DATA_DIR / "broker" / "control"),
        "polling_interval": 0.02,
    }
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_TASK_IGNORE_RESULT = True
CELERY_WORKER_PREFETCH_MULTIPLIER = 0  # Wake-ups are tiny, and a limit makes a polling worker nap between them.
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_WORKER_HIJACK_ROOT_LOGGER = False
CELERY_BEAT_SCHEDULE_FILENAME = str(DATA_DIR / "schedule")

# Django

INSTALLED_APPS = [
    "voc_site",
    "unfold.apps.BasicAppConfig",
    "voc_site.admin_config.AdminConfig",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "axes",
    "rest_framework",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "core",
    "feedback",
    "intents",
    "crawler",
    "topics",
    "assist",
    "insights",
    "crm",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "voc_site.middleware.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "axes.middleware.AxesMiddleware",
]
ROOT_URLCONF = "voc_site.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ]
        },
    }
]
STATIC_URL = "/static/"
WHITENOISE_USE_FINDERS = True  # Served from the packages, so there is no collectstatic step.
TIME_ZONE = CELERY_TIMEZONE = env.str("VOC_TIME_ZONE", "") or "UTC"
try:
    ZoneInfo(TIME_ZONE)
except (KeyError, ValueError, OSError):
    raise ImproperlyConfigured("VOC_TIME_ZONE must name a time zone, such as Europe/Berlin.") from None
LANGUAGE_CODE = "en-gb"
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"discreet": {"()": "core.errors.DiscreetFormatter", "fmt": "%(asctime)s %(levelname)s %(message)s"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "discreet"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {"django": {"handlers": [], "level": "ERROR"}, "huggingface_hub": {"level": "ERROR"}},
}

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "voc_site.api.access.SourceTokenAuthentication",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["voc_site.api.access.SourceOrReader"],
    "DEFAULT_PARSER_CLASSES": ["voc_site.api.parsing.JsonParser"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "EXCEPTION_HANDLER": "voc_site.api.errors.handle_error",
}
SPECTACULAR_SETTINGS = {
    "TITLE": "VoC",
    "VERSION": "1",
    "SERVE_INCLUDE_SCHEMA": False,
    "SERVE_PERMISSIONS": ["voc_site.api.access.SourceOrReader"],
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "SIDECAR",
}
UNFOLD = {
    "SITE_TITLE": "VoC",
    "SITE_HEADER": "VoC",
    "SITE_SUBHEADER": "Voice of the customer",
    "SITE_SYMBOL": "forum",
    "SITE_URL": None,
    "SITE_FAVICONS": [{"rel": "icon", "type": "image/svg+xml", "href": lambda request: static("core/icon.svg")}],
    "COLORS": {
        "primary": {
            "50": "#f0fdfa",
            "100": "#ccfbf1",
            "200": "#99f6e4",
            "300": "#5eead4",
            "400": "#2dd4bf",
            "500": "#14b8a6",
            "600": "#0f766e",
            "700": "#115e59",
            "800": "#134e4a",
            "900": "#0c3b38",
            "950": "#042f2e",
        }
    },
    "STYLES": [lambda request: static("core/voc.css")],
    "SCRIPTS": [lambda request: static("core/voc.js")],
    "SIDEBAR": {"navigation": "voc_site.navigation.sidebar"},
}
