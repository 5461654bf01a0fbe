"""A cluster's own copies of its bundles, so that a trip keeps the one that it began with."""

from contextlib import suppress

import sqlalchemy as sa

from cabinscope_core.bundle import STARTER, Bundle
from cabinscope_core.database import Database, activations
from cabinscope_core.errors import InputError
from cabinscope_core.settings import Settings
from cabinscope_core.storage import Storage


class BundleStore:
    def __init__(self, settings: Settings) -> None:
        self._storage, self._first = Storage(settings, "bundles"), settings.bundle or STARTER
        self._opened: dict[str, Bundle] = {}

    def add(self, bundle: Bundle) -> Bundle:
        with suppress(InputError):  # It is there already, perhaps from another service that is starting too.
            bundle.copy_to(self._storage.folder / bundle.id)
        self._storage.share(bundle.id)
        return self.get(bundle.id)

    def get(self, bundle_id: str) -> Bundle:
        if bundle_id not in self._opened:
            self._opened[bundle_id] = Bundle.open(self._storage.fetch(bundle_id))
        return self._opened[bundle_id]

    def live(self, db: sa.Connection) -> Bundle:
        """The bundle that a new trip gets."""
        return self.get(activations.history(db)[0])

    def start_with_one(self, database: Database) -> Bundle:
        """A cluster that has never had a bundle takes the one in its settings. Gives the live one."""
        with database.writing() as db:
            if not activations.history(db):
                activations.add(db, self.add(Bundle.open(self._first)).id, live=True)
            return self.live(db)
