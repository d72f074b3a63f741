name: litellm
channels: [conda-forge]
dependencies:
  - litellm=1.82.6
  # What its proxy imports.
  - apscheduler
  - backoff
  - boto3
  - cryptography
  - email-validator
  - fastapi
  - orjson
  - pyjwt
  - pynacl
  - python-multipart
  - pyyaml
  - rich
  - uvicorn
  - uvloop
  - websockets
