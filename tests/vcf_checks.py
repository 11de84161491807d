"""What htslib makes of a VCF that we wrote."""

import shutil
import subprocess

import pysam
import pysam.bcftools


def complaints(path):
    """Whatever pysam's bcftools, and the machine's if it has one, say when they convert the file to BCF."""
    converted = f"{path}.bcf"
    pysam.set_verbosity(3)
    pysam.bcftools.view("-Ob", "-o", converted, str(path), catch_stdout=False)
    pysam.bcftools.index("-f", converted, catch_stdout=False)
    said = "".join(pysam.bcftools.view.get_messages() or []) + "".join(pysam.bcftools.index.get_messages() or [])
    if shutil.which("bcftools"):
        said += subprocess.run(["bcftools", "view", "-Ou", path], capture_output=True, check=True).stderr.decode()
    return said
