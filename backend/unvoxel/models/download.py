"""Fetching a model from the Hugging Face Hub. Only this module goes online."""

import re
import traceback
from pathlib import Path
from typing import Any

from unvoxel.core.errors import UnvoxelError
from unvoxel.core.progress import Progress

# The Hub's client lets errors of many libraries through, so they are told apart by their words. The first
# match counts. Those words are never shown, as they can hold a proxy's password.
_CAUSES = {
    r"(Errno (28|122)|WinError 112)\]": "The disk is full. Free some space in {cache}",
    r"^(Permission|FileExists|NotADirectory)Error|Errno 30|WinError 3\]": "{cache} cannot be written to. "
    "Set HF_HOME to a folder that can",
    "OfflineModeIsEnabled": "HF_HUB_OFFLINE forbids it. Unset that",
    "407 Proxy": "The proxy wants a name and a password. Set HTTPS_PROXY to http://NAME:PASSWORD@HOST:PORT",
    "ProxyError|SOCKS|socksio|proxy URL|InvalidURL": "The proxy cannot be used. Check that HTTPS_PROXY or "
    "ALL_PROXY is its address, as http://HOST:PORT or socks5://HOST:PORT",
    r"\b(429 Too|5\d\d [A-Z])": "The server is busy or down. Try again later",
    r"\b4\d\d [A-Z]|FileMetadataError": "The request was refused. Check that no firewall or sign-in page "
    "is in the way, and that HF_ENDPOINT and HF_TOKEN are right if you set them",
    "(?i:certificate)": "Its certificate is not trusted, as happens behind a firewall or a virus scanner. "
    "Check the clock, and set SSL_CERT_FILE to the file of your network's certificates",
    "RemoteProtocolError|ReadError|ReadTimeout|Consistency check": "The connection was lost. Try again",
    "": "The server cannot be reached. Check the connection, and the proxy if there is one",
}


class _CancelledError(Exception):
    """Carries what `progress` raised past the handling of network errors."""


def download(name: str, revision: str, files: tuple[str, ...], megabytes: int, progress: Progress) -> Path:
    """The folder in the Hub's cache that then holds the `files`."""
    from huggingface_hub import constants, hf_hub_download

    stage = f"Downloading {name} ({megabytes} MB)"
    progress(stage, 0)
    bar = _bar_class(progress, stage, 1e6 * megabytes)
    # Xet fails behind many proxies, and files this small do well without it.
    before, constants.HF_HUB_DISABLE_XET = constants.HF_HUB_DISABLE_XET, True
    try:
        paths = [hf_hub_download(name, file, revision=revision, tqdm_class=bar) for file in files]
    except _CancelledError as cancelled:
        raise cancelled.args[0] from None
    except Exception as error:
        cause = _cause(error).format(cache=constants.HF_HUB_CACHE)
        raise UnvoxelError(
            f"Could not download {name} from huggingface.co. {cause}. "
            "Or choose a folder that holds the pretrained models."
        ) from error
    finally:
        constants.HF_HUB_DISABLE_XET = before
    return Path(paths[0]).parent


def _bar_class(progress: Progress, stage: str, size: float) -> Any:
    from tqdm import tqdm

    class Bar(tqdm):
        def __init__(self, *_: Any, initial: float = 0, **__: Any) -> None:
            super().__init__(initial=initial, disable=True)

        def update(self, n: float | None = 1) -> None:
            self.n += n or 0
            try:
                progress(stage, min(self.n / size, 1))
            except Exception as error:
                raise _CancelledError(error) from error

    return Bar


def _cause(error: BaseException | None) -> str:
    words = ""
    while error:
        words, error = words + "".join(traceback.format_exception_only(error)), error.__cause__
    return next(cause for pattern, cause in _CAUSES.items() if re.search(pattern, words))
