"""Installs programs from conda-forge into a folder, without root and without conda."""

import asyncio
from collections.abc import Sequence
from pathlib import Path


def install(specs: Sequence[str], prefix: Path) -> None:
    """The programs land in `prefix/bin`, and the downloads in a folder beside `prefix`."""
    import rattler

    async def solve_and_install() -> None:
        downloads = prefix.with_name("conda")
        records = await rattler.solve(
            ["conda-forge"],
            specs,
            gateway=rattler.Gateway(cache_dir=downloads),
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        await rattler.install(records, prefix, cache_dir=downloads, show_progress=False)

    asyncio.run(solve_and_install())
