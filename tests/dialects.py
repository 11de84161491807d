"""Records in each caller's dialect, with what they mean. The fuzzer starts from these too.

A call is written `TYPE START END`, 0-based and half-open, then whatever else is known of it.
"""

import random
from dataclasses import dataclass, field

from call_text import tabbed, vcf

BASES = "ACGTTGCATG" * 6
LONG = "".join(random.Random(0).choices("ACGT", k=400))


def reverse_complement(bases):
    return bases.translate(str.maketrans("ACGT", "TGCA"))[::-1]


@dataclass(frozen=True)
class Dialect:
    text: str
    calls: list[str]
    dropped: dict[str, int] = field(default_factory=dict)
    sample: str | None = None


def describe(call):
    notes = {
        f"{call['size']}bp": call["type"] == "INS" and call["size"],
        "resolved": call["sequence"],
        f"to {call['mate_chrom']}:{call['mate_pos']}": call["mate_chrom"],
        call["strands"]: call["strands"],
        call["genotype"]: call["genotype"],
        "imprecise": not call["precise"],
        "failed": not call["passed"],
    }
    return " ".join(
        [f"{call['type']} {call['start']} {call['end']}", *(note for note, holds in notes.items() if holds)]
    )


DIALECTS = {
    "manta": Dialect(
        vcf(
            f"1 100 MantaDEL:1:0 T{BASES} T 90 PASS END=160;SVTYPE=DEL;SVLEN=-60;CIGAR=1M60D GT:FT:PR 0/1:PASS:9,4",
            f"1 300 . T{BASES} TCC 90 PASS END=360;SVTYPE=DEL;SVLEN=-60;CIGAR=1M2I60D GT:FT:PR 1/1:PASS:0,9",
            f"1 500 . TCC T{BASES} 90 PASS END=502;SVTYPE=INS;SVLEN=60 GT 0/1",
            "1 700 . T <INS> 20 MinQUAL END=712;SVTYPE=INS;LEFT_SVINSSEQ=ACGT;RIGHT_SVINSSEQ=TTGA GT 0/1",
            "1 900 . T <DUP:TANDEM> 90 PASS END=1900;SVTYPE=DUP;SVLEN=1000;SVINSSEQ=AC;IMPRECISE GT 0/1",
            "1 3000 . T <INV> 90 PASS END=4000;SVTYPE=INV;SVLEN=1000;INV5 GT 0/1",
            "1 5000 a T T]2:700] 90 PASS SVTYPE=BND;MATEID=b GT 0/1",
            "2 700 b G G]1:5000] 90 PASS SVTYPE=BND;MATEID=a GT 0/1",
        ),
        [
            "DEL 100 160 0/1",
            "DEL 300 360 1/1",
            "INS 500 500 60bp resolved 0/1",
            "INS 700 700 0/1 failed",
            "DUP 900 1900 0/1 imprecise",
            "INV 3000 4000 -- 0/1",
            "TRA 5000 5000 to 2:700 ++ 0/1",
        ],
    ),
    "delly": Dialect(
        vcf(
            "1 100 DEL01 N <DEL> 600 PASS PRECISE;SVTYPE=DEL;END=900;PE=6;CT=3to5 GT:GL:GQ:RDCN 0/0:0,-3,-90:30:2",
            "1 1000 INS01 N <INS> 300 PASS PRECISE;SVTYPE=INS;END=1001;SVLEN=75;CT=NtoN GT:RDCN 1/1:2",
            "1 2000 INV01 N <INV> 300 PASS SVTYPE=INV;END=6000;CT=3to3 GT 0/1",
            "1 2040 INV02 N <INV> 200 LowQual SVTYPE=INV;END=6030;CT=5to5 GT 0/1",
            "2 8000 BND01 N ]1:7000]N 99 PASS SVTYPE=BND;END=8001;CHR2=1;POS2=7000;CT=5to3 GT 0/1",
            "2 9000 CNV01 N <CNV> 99 PASS SVTYPE=CNV;END=19000 GT:CN ./.:4",
        ),
        [
            "DEL 100 900 0/0 failed",
            "INS 1000 1000 75bp 1/1",
            "INV 2000 6000 0/1",
            "TRA 7000 7000 to 2:8000 +- 0/1",
            "DUP 9000 19000 ./1",
        ],
    ),
    "delly 0.7, joined by vcf-merge": Dialect(
        vcf(
            "1 100 . N <DEL> . PASS CHR2=1;CT=3to5;END=900;INSLEN=0;SVTYPE=DEL GT:GQ . 1/1:40 .",
            "1 1000 . N <INS> . PASS CHR2=1;CT=NtoN;END=1001;INSLEN=66;SVTYPE=INS GT:GQ . . 0/1:9",
            "1 2000 . N <DEL>,<DUP> . PASS CHR2=1;CT=5to3;END=90000;SVTYPE=DUP GT:GQ 0/2:9 0/1:9 .",
            "1 5000 . N <TRA> . PASS CHR2=2;CT=3to3;END=40;SVTYPE=TRA GT:GQ 0/1:9 . .",
            samples=("S", "del_S", "ins_S"),
        ),
        ["DEL 100 900 1/1", "INS 1000 1000 66bp 0/1", "DUP 2000 90000 0/1", "TRA 5000 5000 to 2:40 ++ 0/1"],
        {"INFO describes another allele": 1},
    ),
    "lumpy": Dialect(
        vcf(
            "1 100 1 N <DEL> . . SVTYPE=DEL;STRANDS=+-:7;SVLEN=-400;END=500;IMPRECISE;SU=7 GT:SU ./.:7",
            "1 1001 2_1 N [1:3001[N . . SVTYPE=BND;STRANDS=--:4;MATEID=2_2 GT:SU ./.:4",
            "1 3001 2_2 N [1:1001[N . . SVTYPE=BND;STRANDS=--:4;SECONDARY;MATEID=2_1 GT:SU ./.:4",
        ),
        ["DEL 100 500 imprecise", "INV 1000 3000 --"],
    ),
    "gridss": Dialect(
        vcf(
            "1 501 h A ]1:100]A 800 PASS SVTYPE=BND;SB=0.48;MQ=59.5 GT:AF:QUAL .:0.5:800",
            "1 2000 h A A[1:1001[ 800 . SVTYPE=BND;SB=0.5 GT:AF:QUAL .:0.5:800",
            f"1 3001 h A ]1:3000]{BASES}A 800 PASS SVTYPE=BND GT:AF:QUAL .:0.5:800",
            f"1 4019 h A A{BASES[:40]}[1:4000[ 800 PASS SVTYPE=BND GT:AF:QUAL .:0.5:800",
            "1 5000 b A ACCGT. 80 LOW_QUAL SVTYPE=BND GT:AF:QUAL .:0.5:80",
            samples=("S.bam",),
        ),
        ["DEL 100 500", "DUP 1000 2000", "INS 3000 3000 60bp resolved", "INS 4000 4000 60bp"],
        {"single breakend": 1},
    ),
    "gridss, tumour and normal": Dialect(
        vcf(
            "1 100 o A A[1:501[ 800 PASS SVTYPE=BND GT:QUAL .:0 .:800",
            "1 900 o A A[1:2001[ 800 PASS SVTYPE=BND GT:QUAL .:800 .:0",
            samples=("bams/N.bam", "bams/T.bam"),
        ),
        ["DEL 100 500"],
        {"not carried by this sample": 1},
        sample="T",
    ),
    "svaba": Dialect(
        vcf("1 100 7:1 A A[1:501[ 30 LOWMAPQ SPAN=401;SVTYPE=BND GT:GQ:PL 0/1:10.8:12.5,0,80.1 extra"),
        ["DEL 100 500 0/1 failed"],
    ),
    "tiddit and dysgu": Dialect(
        vcf(
            "1 100 . N <DEL> . PASS SVTYPE=DEL;SVLEN=400;END=500;LTE=3,9 GT:CN 0/1:1",
            "1 1000 . N <TDUP> . PASS SVTYPE=TDUP;END=2000 GT:CN ./.:3",
            "1 3000 . N <DUP:INV> . PASS SVTYPE=DUP:INV;END=4000 GT:CN ./.:.",
            "1 5000 . N <TRA> . PASS SVTYPE=TRA;END=5001;CHR2=2;CHR2_POS=77;CT=3to5 GT:PROB 0/1:0.7",
        ),
        ["DEL 100 500 0/1", "DUP 1000 2000 0/1", "DUP 3000 4000", "TRA 5000 5000 to 2:77 +- 0/1"],
    ),
    "cnvnator and cnvpytor": Dialect(
        vcf(
            "1 1001 . N <DEL> . PASS END=2000;SVTYPE=DEL;SVLEN=-1000;IMPRECISE;natorRD=0.5 GT 0/1",
            "1 3001 . N <DUP> . PASS END=5000;SVLEN=2000;SVTYPE=DUP;pytorRD=3.1 GT:CN ./1:6",
            "1 7001 . N <LOH> . PASS END=9000;SVLEN=2000;SVTYPE=LOH;pytorRD=1 GT:CN 1/1:2",
            "HLA A*01 . N <DEL> . PASS END=01;SVTYPE=DEL;SVLEN=-3500;natorRD=0 GT 1/1",
        ),
        ["DEL 1000 2000 0/1 imprecise", "DUP 3000 5000 ./1"],
        {"no change from the reference": 1, "contig name split by the converter": 1},
    ),
    "erds": Dialect(
        vcf(
            "1 1001 . . <DEL> . PASS SVTYPE=DEL;END=2000;SVLEN=-1000 REFCN:CN 2:0",
            "1 3001 . . <DUP> . PASS SVTYPE=DUP;END=4000;SVLEN=1000 REFCN:CN 2:3",
        ),
        ["DEL 1000 2000 1/1", "DUP 3000 4000 0/1"],
    ),
    "breakdancer, converted": Dialect(
        vcf(
            "1 100 . . <DEL> 99 PASS END=500;SVTYPE=DEL;SVLEN=340;IMPRECISE; ",
            "1 1000 . N . 99 PASS SVEND=2000;SVTYPE=ITX;CHROM2=1",
            "1 3000 . N <TRA> 99 PASS END=88000;SVTYPE=TRA;SVLEN=-400",
            "1 4000 . N <DUP> 99 PASS END=20;SVTYPE=DUP;SVLEN=-300",
            samples=(),
        ).rstrip("\n"),
        ["DEL 100 500 imprecise", "DUP 1000 2000"],
        {"translocation with no named partner": 1, "END before POS": 1},
    ),
    "melt": Dialect(
        vcf(
            "1 100 . G <INS:ME:ALU> . hDP;lc TSD=null;SVTYPE=ALU;SVLEN=281 GT:AD ./.:. 0/1:10 ./.:.",
            "1 900 . G <INS:ME:LINE1> . PASS SVTYPE=LINE1;SVLEN=-1 GT:AD ./.:. ./.:. 1/1:4",
            "1 1900 . G <INS:ME:SVA> . PASS SVTYPE=SVA;SVLEN=0 GT:AD 0/1:3 ./.:. ./.:.",
            samples=("S", "2:S", "3:S"),
        ),
        ["INS 100 100 281bp 0/1 failed", "INS 900 900 1/1", "INS 1900 1900 0/1"],
    ),
    "pindel and tardis": Dialect(
        vcf(
            "1 100 . T <RPL> . PASS END=400;SVLEN=-300;SVTYPE=RPL;NTLEN=5 GT:AD 0/1:9,9",
            "1 700 . TA T . PASS END=701;SVLEN=-1;SVTYPE=DEL GT:AD 0/0:9,1",
            "1 1000 . T <DEL:ME:SINE/Alu> . PASS END=1300;SVLEN=301;SVTYPE=DEL GT 0/1",
        ),
        ["DEL 100 400 0/1", "DEL 1000 1300 0/1"],
        {"smaller than 50 bp": 1},
    ),
    "insurveyor": Dialect(
        vcf(
            f"1 100 . T <INS> . PASS END=100;SVTYPE=INS;SVINSSEQ={BASES} GT 1",
            "1 900 . T <INS> . PASS END=900;SVTYPE=INS;SVINSSEQ=ACGT-TTGA GT 1",
            "1 1900 . T <INS> . PASS END=1900;SVTYPE=INS;SVLEN=-300;SVINSSEQ=. GT 1",
        ),
        ["INS 100 100 60bp resolved 1", "INS 900 900 1", "INS 1900 1900 300bp 1"],
    ),
    "dragen and gcnv": Dialect(
        vcf(
            "1 1000 . N <DUP> 60 PASS SVTYPE=CNV;REFLEN=2000 GT:SM:CN ./1:1.5:3",
            "1 4000 . N <DEL>,<DUP> 60 . END=5000 GT:CN ./.:1",
            "1 6000 . N <CNV> 60 . END=7000 GT:CN ./.:2",
            "X 1000 . N <CNV> 60 . END=7000 GT:CN ./.:1",
        ),
        ["DUP 1000 3000 ./1", "DEL 4000 5000 0/1"],
        {"no change from the reference": 2, "copy number change of unknown direction": 1},
    ),
    "1000 genomes": Dialect(
        vcf(
            "1 100 . T <CN0> 100 PASS END=400;SVTYPE=DEL_ALU GT 1|0",
            "1 1000 . T <CN0>,<CN2>,<CN3> 100 PASS END=2000;SVTYPE=CNV GT .|3",
            "1 3000 . T <INS:ME:ALU> 100 PASS SVLEN=280;SVTYPE=ALU GT 1|1",
        ),
        ["DEL 100 400 0/1", "DUP 1000 2000 ./1", "INS 3000 3000 280bp 1/1"],
        {"not carried by this sample": 2},
    ),
    "assemblies": Dialect(
        vcf(
            f"1 100 . t{BASES.lower()} T . . . GT .|1",
            f"1 300 . TGG T{BASES}GG . . . GT 1|1",
            "1 900 . T <DEL> . . SVTYPE=DEL;SVLEN=-500 GT 1|.",
            "1 2000 . T <DEL> . . SVTYPE=DEL;SVLEN=-500 GT 0|.",
        ),
        ["DEL 100 160 ./1", "INS 300 300 60bp resolved 1/1", "DEL 900 1400 ./1", "DEL 2000 2500 0/0 failed"],
    ),
    "vcf 4.5": Dialect(
        vcf("1 100 . T <DEL>,<DUP> . . SVLEN=200,900;END=1000 GT |1|2", "1 2000 . T <*> . . END=9000 GT 0/0"),
        ["DEL 100 300 0/1", "DUP 100 1000 0/1"],
        {"no change from the reference": 1},
    ),
    "debreak, svim and long ranger": Dialect(
        vcf(
            "1 0 . N <DEL> . PASS END=90;SVTYPE=DEL GT 0/1",
            f"1 101 . {BASES} N . PASS CHR2=1;SVLEN=60;SVTYPE=DEL GT 0/1",
            f"1 300 . N {BASES} . PASS CHR2=1;SVLEN=60;SVTYPE=INS GT 0/1",
            f"1 500 . {BASES} {BASES[::-1]} 3 PASS SVTYPE=INV;END=560 GT ./.",
            "1 900 . N <UNK> . PASS END=2000;SVTYPE=UNK GT 0|1",
            "1 3000 . N DEL . PASS END=4000;SVTYPE=DEL GT 0|1",
        ),
        ["DEL 1 90 0/1", "DEL 100 160 0/1", "INS 300 300 60bp resolved 0/1", "INV 500 560", "DEL 3000 4000 0/1"],
        {"unknown type": 1},
    ),
    "metasv and fusorsv": Dialect(
        vcf(
            "1 100 . C <DEL> . LowQual END=900;IMPRECISE=.;SVLEN=-800;SVTYPE=DEL GT 1/1",
            "7 100 . C <DEL> . PASS SVTYPE=DEL;SVLEN=400;END=500;CHR2=1;SVEX=0.4 GT 0/1",
        ),
        ["DEL 100 900 1/1 imprecise failed", "DEL 100 500 0/1"],
    ),
    "dragen, loss of heterozygosity": Dialect(
        vcf(
            "1 100000 . N <DEL>,<DUP> . PASS SVTYPE=CNV;END=160000;SVLEN=-60000,60000 GT:CN:MCN 1/2:2:0",
            "1 200000 . N <DEL>,<DUP> . PASS SVTYPE=CNV;END=260000;SVLEN=-60000,60000 GT:CN:MCN 1/2:3:0",
            "X 300000 . N <DEL>,<DUP> . PASS SVTYPE=CNV;END=360000;SVLEN=-60000,60000 GT:CN:MCN 1/2:2:0",
            "1 400000 . N <LOH> . PASS SVTYPE=CNV;END=460000 GT:CN:MCN 1/1:3:0",
            "1 500000 . N <DEL> . PASS SVTYPE=CNV;END=560000 GT:CN 1/1:4",
            "X 600000 . N <DUP> . PASS SVTYPE=CNV;END=660000 GT:CN 1:2",
            "X 700000 . N <DUP> . PASS SVTYPE=CNV;END=760000 GT:CN 0/1:2",
        ),
        [
            "DUP 200000 260000 0/1",
            "DUP 400000 460000 0/1",
            "DUP 500000 560000 ./1",
            "DUP 600000 660000 1",
            "DUP 700000 760000 0/1",
        ],
        {"no change from the reference": 5},
    ),
    "gcnv, old": Dialect(
        vcf(
            "1 10001 . N <DEL>,<DUP> . . END=14000 GT:CN 1:1",
            "1 20001 . N <DEL>,<DUP> . . END=24000 GT:CN 1:0",
            "1 30001 . N <DEL>,<DUP> . . END=34000 GT:CN 2:3",
            "1 40001 . N <DEL>,<DUP> . . END=44000 GT:CN 0:2",
            "X 50001 . N <DEL>,<DUP> . . END=54000 GT:CN 2:2",
            "X 60001 . N <DEL>,<DUP> . . END=64000 GT:CN 1:1",
            "X 70001 . N <DEL>,<DUP> . . END=74000 GT:CN 0:1",
        ),
        [
            "DEL 10000 14000 0/1",
            "DEL 20000 24000 1/1",
            "DUP 30000 34000 0/1",
            "DUP 50000 54000 1",
            "DEL 60000 64000 0/1",
        ],
        {"no change from the reference": 7, "not carried by this sample": 2},
    ),
    "gcnv, new": Dialect(
        vcf(
            "1 10001 . N <DEL> 30 . END=14000 GT:CN:NP:QA:QS:QSE:QSS 0/1:1:4:9:30:9:9",
            "1 20001 . N <DUP> 30 . END=24000 GT:CN:NP:QA:QS:QSE:QSS ./.:3:4:9:30:9:9",
        ),
        ["DEL 10000 14000 0/1", "DUP 20000 24000 0/1"],
    ),
    "segments with no alt": Dialect(
        vcf(
            "1 100 . N . . PASS END=90000 GT:CN ./.:2",
            "X 100 . N . . PASS SVTYPE=CNV;END=90000 GT:CN ./.:1",
            "2 100 . N . . PASS END=90000 GT:CN ./.:1",
        ),
        ["DEL 100 90000 0/1"],
        {"no change from the reference": 2},
    ),
    "info copy number, vcf 4.2": Dialect(
        vcf(
            "X 100000 . N <CNV> . . END=120000;CN=2 CN 2",
            "1 100 . N <CNV> . . END=900;CN=2 GT ./.",
            "1 1000 . N <CNV> . . END=2000;CN=1 GT 0/1",
        ),
        ["DEL 1000 2000 0/1"],
        {"copy number change of unknown direction": 1, "no change from the reference": 1},
    ),
    "info copy number, vcf 4.4": Dialect(
        vcf(
            "1 100 . N <CNV>,<CNV> . . END=900;SVLEN=800,800;CN=1,2 GT:CN 1/2:3",
            "1 1000 . N <CNV> . . SVLEN=800;CN=2 GT 1/1",
            "1 3000 . N <CNV>,<CNV> . . SVLEN=800,800;CN=0,2 GT:CN 1/2:2",
            "1 5000 . N <CNV> . . SVLEN=800 GT:CN .:3",
        ).replace("v4.2", "v4.4"),
        ["DUP 100 900 0/1", "DUP 1000 1800 1/1", "DUP 5000 5800 0/1"],
        {"no change from the reference": 3},
    ),
    "tandem repeats": Dialect(
        vcf(
            "1 100000 . N <CNV:TR> . . SVLEN=100;CN=21 GT 0/1",
            "1 200000 . N <CNV:TR> . . SVLEN=1000;CN=0.7 GT 0/1",
            "1 300 . T <CNV:TR>,<CNV:TR> . . END=330;SVLEN=30,30;CN=3,0.9666 GT:CN 1|2:3.9666",
            "1 500 . T <CNV:TR>,<CNV:TR> . . SVLEN=90,90;RN=1,2;RUS=CAG,CA,CAG;RUC=60,5,5 GT 1|2",
            "1 900 . T <CNV:TR> . . SVLEN=200;RUL=20 GT:CN 1/1:3",
        ),
        [
            "INS 100000 100000 2000bp 0/1",
            "DEL 200000 200300 0/1",
            "INS 300 300 60bp 0/1",
            "INS 500 500 90bp 0/1",
            "DEL 500 565 0/1",
            "INS 900 900 100bp 1/1",
        ],
        {"smaller than 50 bp": 1},
    ),
    "gatk-sv": Dialect(
        vcf(
            "1 700000 . N <BND> . PASS END=700000;CHR2=2;END2=2500000;STRANDS=+- GT 0/1",
            "1 1000 . N <BND> . PASS END=1000;CHR2=1;END2=3001;STRANDS=+- GT 0/1",
            "1 5000 . N <BND> . PASS END=5000;CHR2=1;SVLEN=2000;STRANDS=++ GT 0/1",
            "1 8000 . N <BND> . PASS END=8000;CHR2=2;STRANDS=++ GT 0/1",
            "1 9000 . N <CTX> . PASS END=9001;CHR2=3;END2=500 GT 0/1",
            "1 10000 . N <CPX> . PASS END=10001;CHR2=3;SVLEN=900;CPX_TYPE=dDUP GT 0/1",
            "X 11000 . N <CNV> . PASS END=19000;CHR2=X GT:ECN:RD_CN ./.:1:2",
        ),
        [
            "TRA 700000 700000 to 2:2500000 +- 0/1",
            "DEL 1000 3000 0/1",
            "INV 5000 7000 ++ 0/1",
            "TRA 9000 9000 to 3:500 0/1",
            "DUP 11000 19000 1",
        ],
        {"translocation with no named partner": 1, "unknown type": 1},
    ),
    "joint, with no genotypes": Dialect(
        vcf(
            "1 40000 . N <DEL> . . END=40900 GT:SU:PE:SR ./.:20:12:8 ./.:0:0:0",
            "1 50000 . N <DEL> . . END=50900 GT:SU:PE:SR ./.:0:0:0 ./.:9:9:0",
            "1 60000 . N <DEL> . . END=60900 PR:SR 30,0:20,4 30,0:20,0",
            "1 70000 . N <DEL> . . END=70900 PR:SR 30,0:20,0 30,9:20,0",
            "1 80000 . N <DEL> . . END=80900 GT:DR:DV ./.:30:0 0/1:9:9",
            samples=("S", "T"),
        ),
        ["DEL 40000 40900", "DEL 60000 60900"],
        {"not carried by this sample": 3},
        sample="S",
    ),
    "manta trio": Dialect(
        vcf(
            "1 100 . N <DEL> . PASS END=900 GT:FT 0/1:MinGQ 0/1:PASS",
            "1 1000 . N <DEL> . PASS END=2000 GT:FT 0/1:PASS 0/1:MinGQ",
            "1 3000 . N <DEL> . PASS END=4000 GT:FT 0/1:. 0/0:HomRef",
            samples=("S", "T"),
        ),
        ["DEL 100 900 0/1 failed", "DEL 1000 2000 0/1", "DEL 3000 4000 0/1"],
        sample="S",
    ),
    "alleles that are no indel": Dialect(
        vcf(
            f"1 1000 . A{LONG} A{reverse_complement(LONG)[:-2]} . . . GT 0/1",
            f"1 2000 . A{LONG} A{reverse_complement(LONG)} . . . GT 0/1",
            f"1 3000 . AC{LONG}C AG{LONG[:200]}{LONG[202:]}G . . . GT 0/1",
            f"1 4000 . AC{LONG}C AG{LONG[:200]}{LONG[300:]}G . . . GT 0/1",
        ),
        ["INV 1000 1400 0/1", "INV 2000 2400 0/1", "DEL 4000 4100 0/1"],
        {"smaller than 50 bp": 1},
    ),
    "letters that are no bases": Dialect(
        vcf(
            "1 100 . N CNV . . SVTYPE=CNV;END=900 GT:CN ./.:3",
            "1 1000 . N ANNNN . . SVTYPE=INS;SVLEN=300 GT 0/1",
            f"1 2000 . N N{BASES} . . SVTYPE=DEL;SVLEN=-60 GT 0/1",
            "1 3000 . ACG A . . SVTYPE=DEL;SVLEN=-5000 GT 0/1",
            "1 9000 . N TRA . . CHR2=2;END=70 GT 0/1",
        ),
        [
            "DUP 100 900 0/1",
            "INS 1000 1000 300bp 0/1",
            "DEL 2000 2060 0/1",
            "DEL 3000 8000 0/1",
            "TRA 9000 9000 to 2:70 0/1",
        ],
    ),
    "tiddit breakends": Dialect(
        vcf(
            "1 500 SV_1_1 N N[2:900[ . PASS SVTYPE=BND;LFA=9,9;LTE=9,9 GT 0/1",
            "2 900 SV_1_2 N ]1:500]N . PASS SVTYPE=BND;LFA=9,9;LTE=9,9 GT 0/1",
            "1 2000 SV_2_1 N N[1:9000[ . PASS SVTYPE=BND;LFA=9,9;LTE=9,9 GT 0/1",
        ),
        ["TRA 500 500 to 2:900 0/1"],
        {"junction of unknown orientation on one contig": 1},
    ),
    "titles padded with spaces": Dialect(
        "#CHROM  POS   ID  REF ALT QUAL FILTER INFO   FORMAT  S   T\n"
        + tabbed("1 100 . N <DEL> . . END=900 GT 0/0 1/1"),
        ["DEL 100 900 1/1"],
        sample="T",
    ),
    "cnvpytor table": Dialect(
        tabbed(
            "S1 rd_mean_shift deletion chr1 100001 124000 24000 0.48 1e-9 2e+09 1e-8 2e+09 0.01 0.0 5000",
            "S2 rd_mean_shift duplication chr1 200001 224000 24000 1.5 1e-9 2e+09 1e-8 2e+09 0.01 0.0 5000",
            "S1 combined_mosaic cnnloh chr1 300001 324000 24000 1.0 1e-9 0 1 0 0.01 0.0 0.5",
        ),
        ["DEL 100000 124000 imprecise"],
        {"no change from the reference": 2},
        sample="S1",
    ),
    "bed table": Dialect(
        tabbed(
            "1 100 900 DEL 800 0/1", "1 1000 1001 INS 300 1/1", "1 2000 3000 inversion 1000 ./.", "1 5 99 CPX 94 0/1"
        ),
        ["DEL 100 900 0/1", "INS 1000 1000 300bp 1/1", "INV 2000 3000"],
        {"unknown type": 1},
    ),
    "scored bed table": Dialect(
        tabbed("track name=calls", "1 100 900 DEL_1 500 +", "1 1000 1001 INS_2 500 +", "1 2000 2090 INS_3 500 +"),
        ["DEL 100 900", "INS 1000 1000", "INS 2000 2000 90bp"],
    ),
    "titled bed table": Dialect(
        tabbed("#CHROM POS END ID SVTYPE SVLEN FILTER", "1 100 900 INV7 DUP 800 PASS", "1 1000 1001 x INS 70 LowQual"),
        ["DUP 100 900", "INS 1000 1000 70bp failed"],
    ),
    "bedpe table": Dialect(
        tabbed(
            "1 20000 20001 1 20700 20701 d1 0 + + DEL",
            "1 29990 30010 1 30890 30910 2 7 + + TYPE:DUPLICATION",
            "1 40000 40001 2 700 701 t1 0 + + TRA",
        ),
        ["DEL 20000 20700", "DUP 30000 30900 imprecise", "TRA 40001 40001 to 2:701"],
    ),
    "untyped bedpe table": Dialect(
        tabbed(
            "1 99 100 1 900 901 a 0 + -",
            "1 1000 1001 1 1999 2000 b 0 - +",
            "1 2999 3000 2 69 70 c 0 + +",
            "1 3999 4000 . -1 -1 d 0 + .",
        ),
        ["DEL 100 900", "DUP 1000 2000", "TRA 3000 3000 to 2:70 ++"],
        {"single breakend": 1},
    ),
    "sv-weave genotype": Dialect(
        vcf(
            "1 100 . N <DEL> 60 PASS SVTYPE=DEL;END=900;SVLEN=-800 GT:GQ:PL:DP:AD:CN 0/1:60:60,0,90:30:9,9:2",
            "1 1000 . N <CN0> . NoReads SVTYPE=DEL;END=2000;SVLEN=-1000 GT:GQ:PL:DP:AD:CN ./.:.:.:0:0,0:0",
            "1 3000 . N <CNV:TR> 60 PASS SVTYPE=INS;END=3000;SVLEN=90 GT:GQ:PL:DP:AD:CN 1/1:60:90,60,0:30:0,9:.",
            "1 4000 . N <CNV> 60 PASS SVTYPE=DUP;END=4400;SVLEN=400 GT:GQ:PL:DP:AD:CN 0/1:60:60,0,90:30:9,9:.",
        ),
        ["DEL 100 900 0/1", "DEL 1000 2000 failed", "INS 3000 3000 90bp 1/1", "DUP 4000 4400 0/1"],
    ),
    "sv-weave fuse": Dialect(
        vcf(
            "1 100 a N <BND> . PASS SVTYPE=BND;CHR2=2;POS2=70;END2=70;MATEID=a_mate GT 0/1",
            "1 900 b N N[2:5000[ . PASS SVTYPE=BND;CHR2=2;POS2=5000;END2=5000;MATEID=b_mate GT 0/1",
            "2 70 a_mate N <BND> . PASS SVTYPE=BND;CHR2=1;POS2=100;END2=100;MATEID=a GT 0/1",
            "2 5000 b_mate N ]1:900]N . PASS SVTYPE=BND;CHR2=1;POS2=900;END2=900;MATEID=b GT 0/1",
        ),
        ["TRA 100 100 to 2:70 0/1", "TRA 900 900 to 2:5000 +- 0/1"],
    ),
    "breakdancer table": Dialect(
        tabbed(
            "#Software: 1.4.5",
            "#Chr1 Pos1 Orientation1 Chr2 Pos2 Orientation2 Type Size Score num_Reads num_Reads_lib",
            "1 100 9+0- 1 600 0+9- DEL 480 99 9 S.bam|9",
            "1 1000 0+4- 1 2000 4+0- ITX 700 60 4 S.bam|4",
            "1 3000 3+3- 1 3020 3+3- INS -150 40 3 S.bam|3",
            "1 5000 5+0- 2 70 0+5- CTX -300 80 5 S.bam|5",
        ),
        [
            "DEL 100 600 imprecise",
            "DUP 1000 2000 imprecise",
            "INS 3000 3000 150bp imprecise",
            "TRA 5000 5000 to 2:70 imprecise",
        ],
    ),
    "cnvnator table": Dialect(
        tabbed(
            "deletion chr1:1001-3000 2000 0.4 1e-9 2e+09 1e-8 2e+09 0",
            "duplication HLA-A*01:01:101-900 800 1.6 1e-9 2e+09 1e-8 2e+09 0.1 0 5000",
        ),
        ["DEL 1000 3000 imprecise", "DUP 100 900 imprecise"],
    ),
    "cn.mops table": Dialect(
        tabbed(
            "seqnames start end width strand sampleName median mean CN",
            "1 1001 1e+05 99000 * A.bam -1 -0.9 CN1",
            "1 100001 2e+05 100000 * A.bam 0 0 CN2",
            "1 1001 5000 4000 * B.bam 0.6 0.6 CN3",
        ),
        ["DEL 1000 100000 0/1 imprecise"],
        {"no change from the reference": 2},
        sample="A",
    ),
    "breakseq table": Dialect(
        "1\tBreakSeq\tDeletion\t101\t400\t5\t.\t.\tQUAL PASS2;ABC 0,0,5;PE 5\n"
        "1\tBreakSeq\tInsertion\t901\t901\t1\t.\t.\tQUAL LOW;ABC 1,0,0;PE 1\n",
        ["DEL 100 400", "INS 900 900 failed"],
    ),
    "hydra table": Dialect(
        tabbed("1 20 100 1 500 590 1 6 + - 0.5", "1 1000 1080 1 1900 2000 2 4 - + 0", "1 2900 3000 2 10 90 3 2 + + 0"),
        ["DEL 100 500 imprecise", "DUP 1000 2000 imprecise", "TRA 3000 3000 to 2:90 ++ imprecise"],
    ),
}
