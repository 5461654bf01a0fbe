"""Connects to the cluster's own Redis, or to the one that CABINSCOPE_REDIS_URL names."""

from typing import Any

import redis
from redis.backoff import NoBackoff
from redis.exceptions import RedisClusterException
from redis.retry import Retry

from cabinscope_core.settings import Settings

REDIS_ERRORS = (redis.RedisError, RedisClusterException)


def connect(settings: Settings) -> Any:
    # Callers decide when to retry: the client's own retries can write a message twice.
    options: dict[str, Any] = {"protocol": 2, "retry": Retry(NoBackoff(), 0), "max_connections": 10_000}
    if settings.redis_url is None:
        return redis.Redis(settings.redis_host, settings.redis_port, password=settings.redis_password(), **options)
    scheme, address = settings.redis_url.split("://", 1)
    if scheme.endswith("+cluster"):
        return redis.RedisCluster.from_url(f"{scheme.removesuffix('+cluster')}://{address}", **options)
    return redis.Redis.from_url(settings.redis_url, **options)
