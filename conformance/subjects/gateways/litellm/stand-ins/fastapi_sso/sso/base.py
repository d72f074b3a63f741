"""LiteLLM's proxy imports these for a sign-in page that no scenario opens. conda-forge has no fastapi-sso."""

from pydantic import BaseModel

DiscoveryDocument = dict


class OpenID(BaseModel):
    pass
