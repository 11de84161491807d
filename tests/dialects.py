"""Records in each caller's dialect, with what they mean. The fuzzer starts from these too.

A call is written `TYPE START END`, 0-based and half-open, then whatever else is known of it.
"""

from dataclasses import dataclass, field

from call_text import tabbed, vcf

BASES = "ACGTTGCATG" * 6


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
