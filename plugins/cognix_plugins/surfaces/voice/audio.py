"""Audio files to samples and back, through FFmpeg's libraries."""

import io
from typing import Literal, TypeAlias

import av
import numpy as np
from attrs import frozen
from numpy.typing import NDArray

from cognix.plugin import ToolError

Samples: TypeAlias = NDArray[np.int16]

HEARING_RATE = 16_000
"""Whisper and the speech detector take this many samples a second."""

# FFmpeg also reads playlists, which name other files and addresses.
_CONTAINERS = "wav,ogg,matroska,webm,mp4,mp3,flac"
_OPUS_RATE = 24_000
_OPUS_BITS_A_SECOND = 32_000


@frozen(eq=False)
class Sound:
    """One channel of audio."""

    samples: Samples
    rate: int

    @property
    def seconds(self) -> float:
        return len(self.samples) / self.rate


def decode(data: bytes, *, max_seconds: float, rate: int = HEARING_RATE) -> Sound:
    """Raises `ToolError`. The length is counted while decoding, since a header may lie."""
    resampler = av.AudioResampler("s16", "mono", rate)
    pcm = bytearray()

    def take(frame: av.AudioFrame | None) -> None:
        for piece in resampler.resample(frame):
            pcm.extend(piece.to_ndarray().tobytes())

    try:
        with av.open(
            io.BytesIO(data),
            "r",
            container_options={"format_whitelist": _CONTAINERS},
            metadata_errors="ignore",
        ) as container:
            if not container.streams.audio:
                raise ToolError("The file has no audio in it.")
            seconds = 0.0
            for frame in container.decode(container.streams.audio[0]):
                seconds += frame.samples / frame.sample_rate
                if round(seconds, 1) > max_seconds:
                    raise ToolError(f"The audio is longer than {max_seconds:g} seconds.")
                take(frame)
            take(None)
    except (av.FFmpegError, ValueError):
        raise ToolError(
            "The audio is corrupt, or is not WAV, OGG, WebM, M4A, MP3 or FLAC."
        ) from None
    return Sound(np.frombuffer(pcm, np.int16), rate)


def encode(sound: Sound, kind: Literal["wav", "ogg", "webm"]) -> bytes:
    file = io.BytesIO()
    with av.open(file, "w", kind) as container:
        if kind == "wav":
            stream = container.add_stream("pcm_s16le", sound.rate, layout="mono")
        else:
            stream = container.add_stream("libopus", _OPUS_RATE, layout="mono")
            stream.bit_rate = _OPUS_BITS_A_SECOND
        container.start_encoding()
        if len(sound.samples):
            frame = av.AudioFrame.from_ndarray(sound.samples[np.newaxis], "s16", "mono")
            frame.sample_rate = sound.rate
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return file.getvalue()


def floats(samples: Samples) -> NDArray[np.float32]:
    """From -1 to 1, as the models take them."""
    return samples.astype(np.float32) / np.float32(2**15)
