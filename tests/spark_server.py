"""Starts `bergy spark`."""

import os
import subprocess
import sys

from running import BERGY


class SparkServer:
    """It serves the warehouse in `folder`, which is its working directory too."""

    def __init__(self, folder, *arguments, **variables):
        self.folder = folder
        self.process = subprocess.Popen(
            [BERGY, "spark", "--port", "0", "--attached", "--warehouse", "warehouse", *arguments],
            cwd=folder,
            env={**os.environ, "PYSPARK_PYTHON": sys.executable, **variables},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        self.address = self.process.stdout.readline().strip()
        assert self.address.startswith("sc://")

    def session(self, settings=None):
        from pyspark.sql.connect.session import SparkSession

        return SparkSession.builder.remote(self.address).config(map=settings or {}).create()

    def stop(self):
        self.process.communicate(timeout=30)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()
