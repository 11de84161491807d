"""Small call files, written with spaces where the file has tabs, and the calls that are read from them."""

from svweave.callsets.samples import Inputs, load_file, load_sample
from svweave.io.sheet import SampleFiles

COLUMNS = "#CHROM POS ID REF ALT QUAL FILTER INFO"


def tabbed(*lines):
    return "".join(line.replace(" ", "\t") + "\n" for line in lines)


def vcf(*records, samples=("S",), contigs=(), meta=()):
    declared = [f"##contig=<ID={name},length={length}>" for name, length in dict(contigs).items()]
    columns = "\t".join([*COLUMNS.split(), *(["FORMAT", *samples] if samples else [])])
    return "\n".join(["##fileformat=VCFv4.2", *declared, *meta, columns, ""]) + tabbed(*records)


def symbolic(kind, pos, end, chrom="1", gt="0/1", info="", name=".", verdict="PASS"):
    return f"{chrom} {pos} {name} N <{kind}> 50 {verdict} SVTYPE={kind};END={end}{info and ';' + info} GT {gt}"


def insertion(pos, size, chrom="1"):
    return symbolic("INS", pos, pos, chrom, info=f"SVLEN={size}")


def save(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def load_text(folder, content, sample=None, **inputs):
    return load_file(save(folder / "calls.vcf", content), Inputs.read(**inputs), "caller", sample)


def load_callers(folder, truth=None, inputs=None, fields=None, **texts):
    paths = {caller: save(folder / f"{caller}.vcf", texts[caller]) for caller in sorted(texts)}
    files = SampleFiles("S", paths, truth and save(folder / "truth.vcf", truth))
    return load_sample(files, inputs or Inputs(), fields)


def write_sheet(folder, **samples):
    """Save each sample's texts, given by caller, and a sheet that names them."""
    rows = ["sample,caller,vcf"]
    for sample, texts in samples.items():
        for caller, text in texts.items():
            save(folder / sample / f"{caller}.vcf", text)
            rows.append(f"{sample},{caller},{sample}/{caller}.vcf")
    return save(folder / "sheet.csv", "\n".join(rows) + "\n")


def spans(table, *more):
    return table.select("type", "start", "end", *more).rows()
