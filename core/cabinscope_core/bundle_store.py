"""A cluster's own copies of its bundles, so that a trip keeps the one that it began with."""

from contextlib import suppress

import sqlalchemy as sa

from cabinscope_core.bundle import STARTER, Bundle
from cabinscope_core.database import Database, activations, cameras
from cabinscope_core.errors import InputError
from cabinscope_core.settings import Settings
from cabinscope_core.storage import Storage

EARLIER_STARTERS = ("dcfd18b28de83943", "a6a2528f33250826")
"""The ids of the built-in starter in 0.1.0 and 0.2.0. Add the present one whenever a release changes it."""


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

    def needs_new_one(self, db: sa.Connection) -> bool:
        """Whether the cluster has never had a bundle, or is still on the starter of an earlier release.

        One that has had today's starter and was rolled back stays as it is.
        """
        history = activations.history(db)
        if history and history[0] in EARLIER_STARTERS and self._first == STARTER:
            return Bundle.open(STARTER).id not in activations.ever(db)
        return not history

    def start_with_one(self, database: Database) -> Bundle:
        """A cluster that needs a new bundle takes the one in its settings. Gives the live one."""
        with database.writing() as db:
            if self.needs_new_one(db):
                activations.add(db, self.add(Bundle.open(self._first)).id, live=True)
                self.move_live_trips(db)
            return self.live(db)

    def move_live_trips(self, db: sa.Connection) -> None:
        """Close each open trip on another bundle, and open one on the live bundle if that has its views."""
        bundle = self.live(db)
        for tenant, trip_id in cameras.open_on_others(db, bundle.id):
            cameras.renew(db, tenant, trip_id, bundle)
