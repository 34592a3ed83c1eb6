"""The checked environment, and where it says that the data lives."""

from bridgebeats.supervisor import local_servers
from bridgebeats.supervisor.environment import read_environment
from bridgebeats.supervisor.folder import DataFolder
from settings import databases
from settings.environment import Environment

ENVIRONMENT = read_environment()
given = Environment.checked(ENVIRONMENT)
folder = DataFolder.named_in(ENVIRONMENT)

DATA_DIR = folder.path
SECRET_KEY = given.secret_key or folder.secret_key()
REDIS_URL = given.redis_url or local_servers.redis_url(folder)
if given.redis_url and given.redis_url_options:  # where a host's add-on owns REDIS_URL
    REDIS_URL += ("&" if "?" in REDIS_URL else "?") + given.redis_url_options

DATABASES = {
    "default": databases.from_url(given.database_url, given.database_pool_size)
    if given.database_url
    else databases.sqlite(folder.private_file(folder.database.name))
}
if given.database_replica_url:
    DATABASES["replica"] = databases.from_url(given.database_replica_url, given.database_pool_size)
READ_DATABASE = "replica" if "replica" in DATABASES else "default"
