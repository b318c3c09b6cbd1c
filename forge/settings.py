"""Every setting is read here. `docs/reference/settings.md` describes the FORGE_* ones."""

from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import django_stubs_ext

from forge.config import databases
from forge.config import environment as env
from forge.config.data_directory import open_data_directory
from forge.config.environment import setting
from forge.config.logs import configure_logging
from forge.errors import SetupError

django_stubs_ext.monkeypatch()  # Lets annotations such as ModelAdmin[User] run.

MIB = 1 << 20
GIB = 1 << 30

# The site

DEBUG = setting("FORGE_DEBUG", env.flag, False)
FORGE_DATA_DIR = setting("FORGE_DATA_DIR", env.directory, Path("data").resolve())
FORGE_NODE_DIR: Path | None = setting("FORGE_NODE_DIR", env.directory, None)
FORGE_DRAIN_SECONDS = setting("FORGE_DRAIN_SECONDS", env.at_least(1), 30)
FORGE_BIND = setting("FORGE_BIND", env.host_and_port, ("127.0.0.1", 8000))
FORGE_TLS_CERT: Path | None = setting("FORGE_TLS_CERT", env.readable_file, None)
FORGE_TLS_KEY: Path | None = setting("FORGE_TLS_KEY", env.readable_file, None)
if bool(FORGE_TLS_CERT) != bool(FORGE_TLS_KEY):
    raise SetupError("FORGE_TLS_CERT and FORGE_TLS_KEY go together: set both, or neither")
FORGE_URL = setting(
    "FORGE_URL", env.site_url, env.url_for_bind(*FORGE_BIND, tls=bool(FORGE_TLS_CERT))
)
FORGE_HOST = urlsplit(FORGE_URL).hostname
USUAL_SSH_BIND: tuple[str, int] | None = (FORGE_BIND[0], 2222)
FORGE_SSH_BIND: tuple[str, int] | None = setting("FORGE_SSH_BIND", env.bind_or_off, USUAL_SSH_BIND)
FORGE_SSH_HOST = FORGE_SSH_BIND and setting(
    "FORGE_SSH_HOST", env.ssh_host, env.ssh_host_for(str(FORGE_HOST), FORGE_SSH_BIND[1])
)
SSH_SERVICE = "repos.ssh.server.run_server"

# Limits

FORGE_WEB_PROCESSES = setting("FORGE_WEB_PROCESSES", env.at_least(1), 2)
FORGE_MAX_PUSH_SIZE = setting("FORGE_MAX_PUSH_SIZE", env.size, 2 * GIB)
FORGE_MAX_PUSH_REFS = setting("FORGE_MAX_PUSH_REFS", env.at_least(1), 100_000)
FORGE_MAX_LFS_SIZE = setting("FORGE_MAX_LFS_SIZE", env.size, 2 * GIB)
FORGE_MAX_ASSET_SIZE = setting("FORGE_MAX_ASSET_SIZE", env.size, 2 * GIB)
FORGE_ATTACHMENT_QUOTA = setting("FORGE_ATTACHMENT_QUOTA", env.size, GIB // 4)
FORGE_GIT_MEMORY = setting("FORGE_GIT_MEMORY", env.size, 2 * GIB)
FORGE_PACK_CACHE_SIZE = setting("FORGE_PACK_CACHE_SIZE", env.size, 5 * GIB)
FORGE_MAX_CONNECTIONS = setting("FORGE_MAX_CONNECTIONS", env.at_least(1), 2000)
FORGE_STALL_SECONDS = setting("FORGE_STALL_SECONDS", env.at_least(1), 60)
FORGE_BROWSE_SECONDS = setting("FORGE_BROWSE_SECONDS", env.at_least(1), 10)
MAX_BODY_BYTES = 1 * MIB
MAX_FILE_BODY_BYTES = 40 * MIB
DATA_UPLOAD_MAX_MEMORY_SIZE = MAX_FILE_BODY_BYTES  # `forge.http.bodies` has applied both by then.

FORGE_QUEUE_SECONDS = setting("FORGE_QUEUE_SECONDS", env.at_least(1), 60)
FORGE_TRANSFER_SLOTS = setting("FORGE_TRANSFER_SLOTS", env.at_least(1), 200)
LANES: dict[str, dict[str, int]] = {
    "push": {
        "slots": setting("FORGE_PUSH_SLOTS", env.at_least(1), 5),
        "queue": setting("FORGE_PUSH_QUEUE", env.at_least(0), 100),
        "patience_seconds": FORGE_QUEUE_SECONDS,
        "priority_slots": 1,
    },
    "fetch": {
        "slots": setting("FORGE_FETCH_SLOTS", env.at_least(1), 5),
        "queue": setting("FORGE_FETCH_QUEUE", env.at_least(0), 200),
        "patience_seconds": FORGE_QUEUE_SECONDS,
        "priority_slots": 1,
    },
    # A client can hold a slot of these two for long, so no one caller may have them all.
    "transfer": {
        "slots": FORGE_TRANSFER_SLOTS,
        "anonymous_slots": FORGE_TRANSFER_SLOTS - FORGE_TRANSFER_SLOTS // 4,
        "slots_for_one": FORGE_TRANSFER_SLOTS - FORGE_TRANSFER_SLOTS // 4,
        "priority_slots": 1,
    },
    "intake": {
        "slots": 64,
        "anonymous_slots": 32,
        "slots_for_one": 16,
        "queue": 200,
        "patience_seconds": FORGE_QUEUE_SECONDS,
        "priority_slots": 1,
    },
    "large-push": {"slots": 2, "queue": 8, "patience_seconds": FORGE_QUEUE_SECONDS},
    # A body of over 1 MiB is held in memory while it is worked on.
    "upload": {"slots": 2, "queue": 8, "patience_seconds": FORGE_QUEUE_SECONDS},
    # A copy may take minutes, which the slots that pages share cannot spare.
    "fork": {"slots": 2, "slots_for_one": 1, "queue": 8, "patience_seconds": 30},
    "browse": {"slots": 8, "anonymous_slots": 2, "queue": 16, "patience_seconds": 5},
    "runners": {"slots": setting("FORGE_IDLE_RUNNERS", env.at_least(1), 500)},
    "web": {"slots": setting("FORGE_WEB_SLOTS", env.at_least(1), 100)},
}
# A pool has a thread for every slot and every place in a queue, and more to refuse the rest with.
SPARE_THREADS = 16
WEB_POOL_THREADS = LANES["web"]["slots"] + SPARE_THREADS
GIT_POOL_THREADS = SPARE_THREADS + sum(
    lane["slots"] + lane.get("priority_slots", 0) + lane.get("queue", 0)
    for name, lane in LANES.items()
    if name not in ("web", "upload", "fork")
)

FORGE_RATE_ANON = setting("FORGE_RATE_ANON", env.rate, env.rate("10/5s"))
FORGE_RATE_PAGES = setting("FORGE_RATE_PAGES", env.rate, env.rate("600/m"))
FORGE_RATE_USER = setting("FORGE_RATE_USER", env.rate, env.rate("6000/m"))
FORGE_RATE_BAD_TOKENS = setting("FORGE_RATE_BAD_TOKENS", env.rate, env.rate("20/m"))
FORGE_RATE_SIGN_IN = setting("FORGE_RATE_SIGN_IN", env.rate, env.rate("10/10m"))
FORGE_RATE_SIGN_IN_ADDRESS = setting("FORGE_RATE_SIGN_IN_ADDRESS", env.rate, env.rate("50/10m"))
FORGE_RATE_CODES = setting("FORGE_RATE_CODES", env.rate, env.rate("10/h"))
FORGE_RATE_DEVICE_CODES = setting("FORGE_RATE_DEVICE_CODES", env.rate, env.rate("100/h"))
FORGE_RATE_SIGN_UP = setting("FORGE_RATE_SIGN_UP", env.rate, env.rate("20/h"))
FORGE_RATE_MAIL = setting("FORGE_RATE_MAIL", env.rate, env.rate("10/h"))
FORGE_RATE_INVITATIONS = setting("FORGE_RATE_INVITATIONS", env.rate, env.rate("200/h"))
FORGE_TRUSTED_PROXIES = setting("FORGE_TRUSTED_PROXIES", env.networks, env.networks(""))
RATELIMIT_FAIL_OPEN = True  # Only for what `forge.admission.counters` counts in the cache.

# Storage

FORGE_DISK_RESERVE: int | None = setting("FORGE_DISK_RESERVE", env.size, None)
EMBEDDED_DATABASE = databases.embedded(FORGE_DATA_DIR / "forge.sqlite3")
FORGE_DATABASE_CONNECTIONS = setting("FORGE_DATABASE_CONNECTIONS", env.at_least(2), 10)
FORGE_DATABASE_URL: dict[str, Any] = setting("FORGE_DATABASE_URL", env.postgresql_url, {})
DATABASES = {
    "default": databases.pooled(FORGE_DATABASE_URL, FORGE_DATABASE_CONNECTIONS)
    if FORGE_DATABASE_URL
    else EMBEDDED_DATABASE
}
if not FORGE_DATABASE_URL:
    databases.do_without_postgresql()
FORGE_REDIS_URL = setting("FORGE_REDIS_URL", env.redis_url, "")
REDIS_TIMEOUTS = {"socket_timeout": 1, "socket_connect_timeout": 1}
CACHES = {
    "default": {
        "BACKEND": "django.core.cache.backends.redis.RedisCache",
        "LOCATION": [FORGE_REDIS_URL],
        "OPTIONS": REDIS_TIMEOUTS,
    }
    if FORGE_REDIS_URL
    else {"BACKEND": "forge.runtime.embedded_cache.EmbeddedCache"}
}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
SECRET_KEY = open_data_directory(FORGE_DATA_DIR, setting("FORGE_SECRET_KEY", str, ""))

# The outbox

WORKER_THREADS = {
    "core": 4,
    "outbound": setting("FORGE_OUTBOUND_SLOTS", env.at_least(1), 16),
    "bulk": 2,
}
FORGE_OUTBOUND_ALLOW = setting("FORGE_OUTBOUND_ALLOW", env.networks, env.networks(""))
FORGE_OUTBOUND_CA_BUNDLE: Path | None = setting("FORGE_OUTBOUND_CA_BUNDLE", env.certificates, None)
FORGE_OUTBOUND_SECONDS = setting("FORGE_OUTBOUND_SECONDS", env.at_least(1), 10)

if FORGE_REDIS_URL:
    CELERY_BROKER_URL = FORGE_REDIS_URL.replace("unix://", "redis+socket://")
    # Without the first, a nudge would wait for a dead Redis for ever.
    CELERY_BROKER_TRANSPORT_OPTIONS = {
        "max_retries": 0,
        "socket_connect_timeout": 1,
        "socket_timeout": 5,
    }
else:
    CELERY_BROKER_URL = "localhost"  # Unused, but Celery warns without one.
    CELERY_BROKER_TRANSPORT = "forge.runtime.embedded_broker:Transport"
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_BROKER_CONNECTION_RETRY_ON_STARTUP = True
CELERY_TASK_IGNORE_RESULT = True
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_WORKER_CANCEL_LONG_RUNNING_TASKS_ON_CONNECTION_LOSS = False
# With a limit, a worker of threads takes no new nudge until its loop next turns, in up to 2 s.
CELERY_WORKER_PREFETCH_MULTIPLIER = 0

# Workflows

FORGE_ACTIONS_URL = setting("FORGE_ACTIONS_URL", env.site_url, "https://github.com")
FORGE_WORKFLOW_DAYS = setting("FORGE_WORKFLOW_DAYS", env.days, 90)
FORGE_MAX_LOG_SIZE = setting("FORGE_MAX_LOG_SIZE", env.size, 128 * MIB)
FORGE_ARTIFACT_QUOTA = setting("FORGE_ARTIFACT_QUOTA", env.size, 10 * GIB)
FORGE_CACHE_QUOTA = setting("FORGE_CACHE_QUOTA", env.size, 10 * GIB)

# Mail

FORGE_EMAIL_URL: dict[str, Any] = setting("FORGE_EMAIL_URL", env.smtp_url, {})
FORGE_EMAIL_FROM = setting(
    "FORGE_EMAIL_FROM",
    env.sender,
    f"Forge <forge@{'localhost' if ':' in str(FORGE_HOST) else FORGE_HOST}>",
)
EMAIL_BACKEND = "forge.mail.sending.OutboxBackend"

# Composition

INSTALLED_APPS = [
    "forge.http.admin_apps.ForgeAdminConfig",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "django.forms",
    "allauth",
    "allauth.account",
    "allauth.mfa",
    "allauth.socialaccount",
    "allauth.socialaccount.providers.openid_connect",
    "django_htmx",
    "lucide",
    "forge.accounts",
    "forge.accounts.directory",
    "forge.accounts.sign_in",
    "forge.admission",
    "forge.invitations",
    "forge.mail",
    "forge.oauth",
    "forge.outbox",
    "forge.runtime",
    "forge.storage",
    "repos.repositories",
    "repos.keys",
    "repos.refs",
    "repos.lfs",
    "repos.ssh",
    "repos.issues",
    "repos.search",
    "repos.notifications",
    "repos.checks",
    "repos.pulls",
    "repos.releases",
    "repos.comments",
    "repos.workflows",
    "repos.lifecycle",
    "repos.operations",
    "repos.imports",
    "repos.mirrors",
    "api.webhooks",
    "api.imports",
    "api.workflows",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "forge.http.request_log.RequestLogMiddleware",
    "csp.middleware.CSPMiddleware",
    "forge.storage.full_disk.FullDiskMiddleware",
    "forge.admission.sent_forms.FormAnswerMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "forge.http.refusals.RefusalMiddleware",
    "repos.smart_http.download_links.DownloadLinkMiddleware",
    "forge.admission.rates.RateLimitMiddleware",
    "forge.http.bodies.BodyMiddleware",
    "forge.admission.sent_forms.FormKeyMiddleware",
    "forge.http.authentication.GateMiddleware",
    "forge.admission.idempotency.IdempotencyMiddleware",
    "repos.repositories.browse_lane.BrowseLaneMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "allauth.account.middleware.AccountMiddleware",
    "forge.http.bulky.BulkyMiddleware",
]
ROOT_URLCONF = "forge.urls"

# Paths that git's client calls, those that stream a body, and all those that the git pool serves.
# They go by prefix and not by route, as nginx must choose the same pool: see its routes.conf.
GIT_CLIENT_PATHS = (
    r"/(?!api/)[^/]+/[^/]+/(info/refs|info/lfs/.*|git-(upload-archive|(upload|receive)-pack))"
)
UPLOAD_PATHS = r"/api/(uploads|runner)/[\s\S]*"
GIT_POOL_PATHS = (
    rf"{GIT_CLIENT_PATHS}|{UPLOAD_PATHS}|/attachments/.*"
    r"|/(?!api/)[^/]+/[^/]+/(raw|archive|releases/(latest/)?download|actions/download)/[\s\S]*"
    r"|/api/v3/repos/[^/]+/[^/]+/releases/assets/[0-9]+"
)
RUNNER_PATH = "/api/runner/"
RUNNER_WAIT_PATH = f"{RUNNER_PATH}wait"
# Pages that lie among the API's paths, and know a caller by the session.
API_REFERENCE_PATHS = r"/api/v3/docs(/[\w-]+)?"

# Each prepares or checks something that commands need, or raises SetupError.
STARTUP_CHECKS = [
    "repos.git.process.require_git",
    "forge.storage.ballast.make_headroom",
    "repos.operations.backup.empty_site.refuse_unfinished_restore",
]

# What the status page shows besides the lanes: a label, a metric, and the labels to sum over.
STATUS_FIGURES: list[tuple[str, str, dict[str, str]]] = [
    ("Git processes running", "forge_git_running", {}),
    ("Git processes started", "forge_git_started_total", {}),
    ("Fetch answers made", "forge_pack_cache_requests_total", {"result": "miss"}),
    (
        "Fetch answers shared while being made",
        "forge_pack_cache_requests_total",
        {"result": "shared"},
    ),
    ("Fetch answers sent from the cache", "forge_pack_cache_requests_total", {"result": "hit"}),
    (
        "Fetch answers that could not be cached",
        "forge_pack_cache_requests_total",
        {"result": "uncached"},
    ),
    ("Bytes in the pack cache", "forge_pack_cache_bytes", {}),
    ("Requests over a rate limit", "forge_request_seconds_count", {"status": "429"}),
]

# Pages

PACKAGE_DIR = Path(__file__).resolve().parent
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        # A wheel carries the templates inside the package; a checkout has them beside it.
        "DIRS": [
            next(filter(Path.is_dir, (PACKAGE_DIR / "templates", PACKAGE_DIR.parent / "templates")))
        ],
        "APP_DIRS": True,
        "OPTIONS": {
            "builtins": [
                "forge.http.template_tags",
                "forge.http.form_keys",
                "forge.http.bulky",
                "repos.browse.template_tags",
                "repos.issues.templatetags.references",
                "django.templatetags.static",
            ],
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "forge.storage.shortages.warning",
                "api.webhooks.queries.warnings",
            ],
        },
    }
]
FORM_RENDERER = "django.forms.renderers.TemplatesSetting"
STATIC_URL = "/static/"
STATICFILES_DIRS = [PACKAGE_DIR / "static"]
WHITENOISE_USE_FINDERS = True
TIME_ZONE = "UTC"
USE_I18N = False

# Any host name may reach the site. Absolute links come from FORGE_URL, never from the Host header.
ALLOWED_HOSTS = ["*"]
CSRF_TRUSTED_ORIGINS = [FORGE_URL]
CSRF_FAILURE_VIEW = "forge.http.refusals.csrf_failure"
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = FORGE_URL.startswith("https:")
CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": ["'self'"],
        "img-src": ["'self'", "data:", "https:"],
        "object-src": ["'none'"],
        "base-uri": ["'none'"],
        "form-action": ["'self'"],
        "frame-ancestors": ["'none'"],
    }
}

# Signing in

FORGE_SIGN_UP = setting("FORGE_SIGN_UP", env.open_or_closed, False)
FORGE_REQUIRE_SIGN_IN = setting("FORGE_REQUIRE_SIGN_IN", env.flag, False)
FORGE_REQUIRE_TWO_FACTOR = setting("FORGE_REQUIRE_TWO_FACTOR", env.flag, False)
FORGE_INVITATION_DAYS = setting("FORGE_INVITATION_DAYS", env.days, 7)

FORGE_OIDC_ISSUER = setting("FORGE_OIDC_ISSUER", env.issuer_url, "")
FORGE_OIDC_CLIENT_ID = setting("FORGE_OIDC_CLIENT_ID", str, "")
FORGE_OIDC_CLIENT_SECRET = setting("FORGE_OIDC_CLIENT_SECRET", str, "")
if not bool(FORGE_OIDC_ISSUER) == bool(FORGE_OIDC_CLIENT_ID) == bool(FORGE_OIDC_CLIENT_SECRET):
    raise SetupError(
        "FORGE_OIDC_ISSUER, FORGE_OIDC_CLIENT_ID and FORGE_OIDC_CLIENT_SECRET go together: "
        "set all, or none"
    )
FORGE_OIDC_NAME = setting("FORGE_OIDC_NAME", str, "single sign-on")
FORGE_OIDC_DOMAIN: list[str] = setting("FORGE_OIDC_DOMAIN", env.domains, [])
FORGE_OIDC_SIGN_UP = setting(
    "FORGE_OIDC_SIGN_UP", env.open_or_closed, FORGE_SIGN_UP or bool(FORGE_OIDC_DOMAIN)
)
FORGE_OIDC_GROUPS_CLAIM = setting("FORGE_OIDC_GROUPS_CLAIM", str, "groups")
FORGE_OIDC_ADMIN_GROUP = setting("FORGE_OIDC_ADMIN_GROUP", str, "")
FORGE_OIDC_ONLY = setting("FORGE_OIDC_ONLY", env.flag, False)
if FORGE_OIDC_ONLY and not FORGE_OIDC_ISSUER:
    raise SetupError("FORGE_OIDC_ONLY would leave no way in: set FORGE_OIDC_ISSUER too")

AUTH_USER_MODEL = "accounts.User"
AUTHENTICATION_BACKENDS = ["forge.accounts.sessions.Backend"]
SESSION_ENGINE = "forge.accounts.sessions"
AUTH_PASSWORD_VALIDATORS = [
    {
        "NAME": "django.contrib.auth.password_validation.UserAttributeSimilarityValidator",
        "OPTIONS": {"user_attributes": ["login", "email", "name"]},
    },
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
    {"NAME": "django.contrib.auth.password_validation.NumericPasswordValidator"},
]
PASSWORD_RESET_TIMEOUT = env.PERIOD_SECONDS["d"]
LOGIN_URL = "account_login"
LOGIN_REDIRECT_URL = "/"
ACCOUNT_ADAPTER = "forge.accounts.sign_in.adapters.AccountAdapter"
ACCOUNT_USER_MODEL_USERNAME_FIELD = "login"
ACCOUNT_LOGIN_METHODS = {"username", "email"}
ACCOUNT_SIGNUP_FIELDS = ["username*", "email*", "password1*"]
ACCOUNT_EMAIL_VERIFICATION = "none"
ACCOUNT_SESSION_REMEMBER = True
ACCOUNT_RATE_LIMITS = False  # These would let a stranger lock a user out; Forge has its own.
ACCOUNT_EMAIL_SUBJECT_PREFIX = ""
MFA_ADAPTER = "forge.accounts.sign_in.adapters.TwoFactorAdapter"
MFA_SUPPORTED_TYPES = ["totp", "webauthn", "recovery_codes"]
MFA_FORMS = {
    "authenticate": "forge.accounts.sign_in.forms.SecondFactorForm",
    "authenticate_webauthn": "forge.accounts.sign_in.passkey_forms.SecondFactorPasskeyForm",
}
MFA_TOTP_ISSUER = f"Forge at {FORGE_HOST}"
MFA_TOTP_TOLERANCE = 1
MFA_ALLOW_UNVERIFIED_EMAIL = True  # An unverified address holds nothing that its owner needs.
MFA_RECOVERY_CODE_DIGITS = 12
SOCIALACCOUNT_ADAPTER = "forge.accounts.sign_in.oidc.ProviderAdapter"
SOCIALACCOUNT_PROVIDERS = {
    "openid_connect": {
        "APP": {
            # A subject is unique only for its issuer, so another issuer inherits no accounts.
            "provider_id": FORGE_OIDC_ISSUER,
            "client_id": FORGE_OIDC_CLIENT_ID,
            "secret": FORGE_OIDC_CLIENT_SECRET,
            "settings": {"server_url": FORGE_OIDC_ISSUER, "oauth_pkce_enabled": True},
        }
    }
}

# The toolkit's own validator would load its tables. `forge.oauth.code_flow` brings Forge's.
OAUTH2_PROVIDER = {"OAUTH2_VALIDATOR_CLASS": "oauthlib.oauth2.RequestValidator"}

# A login is unique whatever its letter case, by a constraint that these checks do not recognise.
SILENCED_SYSTEM_CHECKS = ["auth.W004"]

REST_FRAMEWORK: dict[str, Any] = {
    "DEFAULT_AUTHENTICATION_CLASSES": [],
    "DEFAULT_PERMISSION_CLASSES": [],
    "UNAUTHENTICATED_USER": None,
}

LOGGING_CONFIG = None
configure_logging()
