// Pieces of command lines.

def quote(text) {
    "'" + text.toString().replace("'", "'\\''") + "'"
}

// [min_recall: 0.9, known_sites: true, mask: []] gives "--min-recall '0.9' --known-sites".
def flags(values) {
    values
        .findAll { _name, value -> value != null && value != false && value != [] }
        .collect { name, value -> "--${name.replace('_', '-')}" + (value == true ? '' : " ${quote(value)}") }
        .join(' ')
}

// An empty file means a crash, so a caller that saw nothing and wrote nothing gets a VCF header.
def headerIfEmpty(name) {
    "[ -s ${name} ] || printf '##fileformat=VCFv4.2\\n#CHROM\\tPOS\\tID\\tREF\\tALT\\tQUAL\\tFILTER\\tINFO\\n' > ${name}"
}
