apiVersion: v2
name: cabinscope
description: Driver activities from cabin cameras. Needs PostgreSQL, Redis and S3-compatible storage.
version: 0.3.0
appVersion: 0.3.0
