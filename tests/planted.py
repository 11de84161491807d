"""Large events, written as each caller would write them. The tests and benchmarks/large_events.py share these."""

from dataclasses import dataclass, replace
from itertools import pairwise


@dataclass(frozen=True)
class Event:
    type: str
    chrom: str
    start: int
    end: int  # For a translocation, the position on `mate_chrom`.
    ratio: float = 1.0  # Of read depth to normal.
    normal: int = 2
    mate_chrom: str | None = None
    ambiguous: float = 0.01
    overlap_bp: int = 0  # The bases that both junctions keep.
    junctions: int = 2  # Of an inversion or translocation, how many are reported.

    @property
    def size(self):
        return self.end - self.start

    @property
    def copies(self):
        return round(self.ratio * self.normal)

    @property
    def genotype(self):
        return "1/1" if self.normal == 1 else "0/1"


def fragments(event, count, gap_fraction=0.1):
    """`count` pieces, with that fraction of each piece but the last left out."""
    edges = [event.start + event.size * number // count for number in range(count + 1)]
    return [
        replace(event, start=start, end=end if end == event.end else end - int((end - start) * gap_fraction))
        for start, end in pairwise(edges)
    ]


def _binned(event):
    return replace(event, start=round(event.start, -3), end=round(event.end, -3))


def _record(event, pos, alt, info, keys, values, qual="."):
    return "\t".join(map(str, [event.chrom, pos, ".", "N", alt, qual, "PASS", info, keys, values]))


def _extent(event, svtype=None):
    return f"SVTYPE={svtype or event.type};END={event.end};SVLEN={-event.size if event.type == 'DEL' else event.size}"


def cnvnator(event, prefix="nator", more=""):
    event = _binned(event)
    values = {"RD": event.ratio, "P1": 1e-12, "P2": 0, "P3": 1e-12, "P4": 0, "Q0": event.ambiguous}
    info = f"{_extent(event)};IMPRECISE;" + ";".join(f"{prefix}{key}={value}" for key, value in values.items()) + more
    return [_record(event, event.start + 1, f"<{event.type}>", info, "GT", "./1")]


def cnvpytor(event):
    return cnvnator(event, "pytor", ";pytorPN=0;pytorDG=1000000")


def erds(event):
    event = _binned(event)
    info = f"IMPRECISE;{_extent(event)}"
    return [_record(event, event.start + 1, f"<{event.type}>", info, "REFCN:CN", f"{event.normal}:{event.copies}")]


def dragen_cnv(event):
    event = _binned(event)
    info = f"{_extent(event, 'CNV')};REFLEN={event.size}"
    genotype = "1" if event.normal == 1 else "0/1" if event.type == "DEL" else "./1"
    values = f"{genotype}:{event.ratio}:{event.copies}:{event.size // 1000}:0,0"
    return [_record(event, event.start, f"<{event.type}>", info, "GT:SM:CN:BC:PE", values, 100)]


def _junctions(event):
    """The strands, position and mate position of each junction."""
    start, end, shift = event.start, event.end, event.overlap_bp
    return {
        "DEL": [("+-", start, end + 1)],
        "DUP": [("-+", start + 1, end)],
        "INV": [("++", start + shift, end), ("--", start + 1, end + 1)],
        "TRA": [("+-", start + shift, end + 1), ("-+", start + 1, end)],
    }[event.type][: event.junctions]


def _breakend(strands, chrom, pos):
    mate = f"]{chrom}:{pos}]" if strands[1] == "+" else f"[{chrom}:{pos}["
    return f"N{mate}" if strands[0] == "+" else f"{mate}N"


def _breakends(event, info, *sample):
    """Both records of each junction."""
    other = replace(event, chrom=event.mate_chrom or event.chrom)
    return [
        _record(side, here, _breakend(order, far.chrom, there), f"SVTYPE=BND;{info}", *sample)
        for strands, pos, mate in _junctions(event)
        for side, far, here, there, order in (
            (event, other, pos, mate, strands),
            (other, event, mate, pos, strands[::-1]),
        )
    ]


def _symbolic(event, info, *sample):
    return [_record(event, event.start, f"<{event.type}>", f"{_extent(event)};{info}", *sample)]


def _by_connection(event, position_key, info, *sample):
    """A record for each junction, with its strands in CT."""
    records = []
    for strands, pos, mate in _junctions(event):
        connection = "to".join("3" if strand == "+" else "5" for strand in strands)
        if event.type == "TRA":
            where = f"SVTYPE=TRA;CHR2={event.mate_chrom};{position_key}={mate}"
        else:
            pos, where = event.start + event.overlap_bp * (strands == "++"), _extent(event)
        records.append(_record(event, pos, f"<{event.type}>", f"{where};CT={connection};{info}", *sample))
    return records


def manta(event):
    sample = "GT:FT:GQ:PL:PR:SR", f"{event.genotype}:PASS:300:700,0,600:17,15:15,13", 700
    return (_symbolic if event.type in ("DEL", "DUP") else _breakends)(event, "CIPOS=0,2;HOMLEN=2", *sample)


def lumpy(event):
    whole = event.type != "TRA" and event.junctions == 2
    info = "CIPOS=-10,9;CIEND=-9,8;CIPOS95=0,0;CIEND95=0,0;SU=25;PE=14;SR=11"
    return (_symbolic if whole else _breakends)(event, info, "GT:SU:PE:SR", "./.:25:14:11")


def gridss(event):
    return _breakends(event, "AS=1;RAS=1;MQ=60;RP=14;SR=11;VF=25;REF=15;REFPAIR=15", "GT:VF", ".:25", 900)


def delly(event):
    counts = f"5000:{round(10_000 * event.ratio)}:5000:{round(2 * event.ratio)}"
    sample = "GT:GL:GQ:FT:RCL:RC:RCR:RDCN:DR:DV:RR:RV", f"{event.genotype}:-40,0,-50:400:PASS:{counts}:16:14:15:11"
    return _by_connection(event, "POS2", "PRECISE;PE=14;MAPQ=60;SR=11;SRQ=1;CIPOS=-2,2;CIEND=-2,2", *sample, 1400)


def dysgu(event):
    info = "SVMETHOD=DYSGUv1.9.0;CIPOS95=0;CIEND95=0;SU=25;WR=0;PE=14;SR=11"
    return _by_connection(event, "CHR2_POS", info, "GT:GQ:MAPQP:PROB", f"{event.genotype}:99:60:0.9", 10)


def tiddit(event):
    sample = "GT:CN:COV:DV:RV", f"{event.genotype}:{event.copies}:30,{30 * event.ratio},30:14:11", 60
    return (_breakends if event.type == "TRA" else _symbolic)(event, "LFA=14,11;LFB=14,11;LTE=14,11", *sample)


DEPTH_WRITERS = {"cnvnator": cnvnator, "cnvpytor": cnvpytor, "erds": erds, "dragen_cnv": dragen_cnv}
JUNCTION_WRITERS = {
    "manta": manta,
    "dragen": manta,
    "lumpy": lumpy,
    "smoove": lumpy,
    "gridss": gridss,
    "delly": delly,
    "dysgu": dysgu,
    "tiddit": tiddit,
}
