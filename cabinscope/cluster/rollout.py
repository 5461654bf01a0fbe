"""Changes the bundle of a cluster, running or not."""

import time

from cabinscope_core.bundle import Bundle
from cabinscope_core.bundle_store import BundleStore
from cabinscope_core.database import Database, activations
from cabinscope_core.errors import InputError, UnavailableError
from cabinscope_core.settings import Settings
from cabinscope_inference.loading import choose_device, model_keys, warm_cache
from cabinscope_ingest.face_detector import FaceDetector
from cabinscope_localization.methods import localizers_for


class Rollout:
    def __init__(self, settings: Settings) -> None:
        self._settings, self.database, self._bundles = settings, Database(settings), BundleStore(settings)

    def prepare(self, bundle: Bundle) -> Bundle:
        """Download and convert here, where the user can see it and a bad bundle gets a plain message."""
        device = choose_device(self._settings.device)
        for key in model_keys(bundle):
            warm_cache(bundle, key, device, self._settings.cache)
        FaceDetector(self._settings.cache).prepare_for(bundle.manifest)
        localizers_for(bundle)
        return self._bundles.add(bundle)

    def before_start(self) -> Bundle:
        """A cluster starts on the bundle that its settings name, or else on the one that it last had.

        The starter of an earlier release gives way to today's.
        """
        with self.database.reading() as db:
            named = self._settings.bundle or self._bundles.needs_new_one(db)
            bundle = Bundle.open(self._settings.bundle) if named else self._bundles.live(db)
        stored = self.prepare(bundle)
        with self.database.writing() as db:
            activations.add(db, stored.id, live=True)
        if named:
            self.move_live_trips()
        return stored

    def previous(self) -> Bundle:
        with self.database.reading() as db:
            if len(history := activations.history(db)) < 2:
                raise InputError("this cluster has had no other bundle to go back to")
        return self._bundles.get(history[1])

    def activate(self, bundle: Bundle, timeout_s: float) -> None:
        """New trips get the bundle once each of its models has scored a clip. Until then, nothing changes."""
        deadline = time.monotonic() + timeout_s
        with self.database.writing() as db:
            activations.add(db, bundle.id, live=False)
        try:
            while time.monotonic() < deadline and not self._is_live(bundle):
                time.sleep(0.1)
        finally:
            with self.database.writing() as db:
                activations.withdraw(db)
        if not self._is_live(bundle):
            raise UnavailableError(
                f"the bundle's models did not answer within {timeout_s:g} s: is the cluster running?"
            )

    def move_live_trips(self) -> None:
        with self.database.writing() as db:
            self._bundles.move_live_trips(db)

    def _is_live(self, bundle: Bundle) -> bool:
        with self.database.reading() as db:
            return activations.history(db)[:1] == [bundle.id]
