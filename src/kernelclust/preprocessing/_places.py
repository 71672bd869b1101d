"""Latitude and longitude, as points on the globe."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from kernelclust._numerics.wild_values import wild_bounds
from kernelclust._utils.arrays import Floats
from kernelclust.io._ids import words_of
from kernelclust.preprocessing._points import PointCoding
from kernelclust.preprocessing._values import Values

_LATITUDE = {"lat", "latitude"}
_LONGITUDE = {"lon", "long", "lng", "longitude"}
_FLAT = 0.01  # the share of the variance that may lie along the vertical


@dataclass(frozen=True)
class PlaceCoding(PointCoding):
    """The longitude's coding, which also reads the column `latitude`.

    Its axes point east, north and up from the middle of the places. A region needs only two.
    """

    latitude: str
    axes: Floats  # 3 x features
    caps: Floats  # lower and upper, since a failed look-up often gives 0, 0

    @classmethod
    def fit(cls, degrees: Floats, latitude: str) -> "PlaceCoding":
        """From rows of latitude and longitude."""
        degrees = degrees[~np.isnan(degrees).any(axis=1)]
        points = _on_sphere(degrees)
        x, y, z = np.median(points, axis=0)
        lat, lon = np.degrees([np.arctan2(z, np.hypot(x, y)), np.arctan2(y, x)])
        axes = _on_sphere(np.array([[0, lon + 90], [lat + 90, lon], [lat, lon]])).T
        points = points @ axes
        caps = wild_bounds(points, points)
        variances = points.clip(*caps).var(axis=0)
        n_axes = 2 if variances[2] <= _FLAT * variances.sum() else 3
        coding = cls(np.zeros(n_axes), 1.0, latitude, axes[:, :n_axes], caps[:, :n_axes])
        coding = coding.standardised(degrees)
        return replace(coding, spread=coding.spread / np.sqrt(2))  # they are two columns

    def points(self, content: Floats) -> Floats:
        return np.asarray((_on_sphere(content) @ self.axes).clip(*self.caps))

    def feature_names(self, name: str) -> list[str]:
        return [name, self.latitude, f"{name}, {self.latitude} (up)"][: self.n_features]


def find_places(columns: Iterable[Values]) -> dict[str, str]:
    """The name of each longitude's latitude. Their names are otherwise alike."""
    latitudes, longitudes = {}, {}
    for values in columns:
        words = set(words_of(values.name))
        if words & _LATITUDE and np.abs(values.ordered).max(initial=0) <= 90:
            latitudes[frozenset(words - _LATITUDE)] = values
        elif words & _LONGITUDE and np.abs(values.ordered).max(initial=0) <= 360:
            longitudes[frozenset(words - _LONGITUDE)] = values
    return {
        values.name: latitudes[rest].name
        for rest, values in longitudes.items()
        if rest in latitudes and not (values.missing | latitudes[rest].missing).all()
    }


def _on_sphere(degrees: Floats) -> Floats:
    lat, lon = np.radians(degrees).T
    return np.column_stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)])
