"""The settings that scripts give as an object."""

from dataclasses import dataclass
from typing import Any


@dataclass
class RLMConfig:
    """None leaves a setting to your config file, or to its default. A dict can hold any setting."""

    primary_agent: str | None = None
    sub_agent: str | None = None
    max_depth: int | None = None
    max_calls_per_subagent: int | None = None
    truncate_len: int | None = None
    max_money_spent: float | None = None
    max_completion_tokens: int | None = None
    max_prompt_tokens: int | None = None
    max_global_calls: int | None = None
    api_max_retries: int | None = None
    api_timeout_ms: int | None = None
    enable_tools: bool | None = None
    enable_structured_io: bool | None = None
    inherit_tools: bool | None = None
    inherit_mcp: bool | None = None
    enable_compression_guard: bool | None = None
    compression_min_chars: int | None = None
    compression_ratio: float | None = None
    acp_agents: dict[str, Any] | None = None
    cli_agents: dict[str, Any] | None = None
    cli_minimal: bool | None = None
    cli_allow_api_key: bool | None = None
    cli_allow_extra_usage: bool | None = None

    @classmethod
    def default(cls) -> "RLMConfig":
        return cls()
