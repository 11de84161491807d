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

// DELLY and LUMPY refuse an empty BED file.
def excludeOption(name) {
    "\$([ ! -s exclude.bed ] || echo ${name} exclude.bed)"
}

// A pipe has the status of its last failed command, which would hide from the retry rule that an earlier one was killed.
def reportKills() {
    'trap \'case " ${PIPESTATUS[*]} " in *" 137 "*) exit 137 ;; *" 143 "*) exit 143 ;; esac\' ERR'
}

// BWA finds its index, and the list of ALT contigs, by one prefix.
def linkBwaIndex() {
    'for file in bwa/*; do ln -sf "$file" "reference.fa.${file##*.}"; done'
}

// Commands for `eval` outputs. Each ends in a pipe, so that it prints nothing in a stub run, and does not fail.
def versionAfter(prefix, command) {
    "${command} 2>&1 | sed -n 's/^${prefix}\\([0-9][0-9.]*\\).*/\\1/p' | head -n 1".toString()
}

def pythonVersion(name) {
    versionAfter('', "python3 -c 'import sys, importlib.metadata as m; print(m.version(sys.argv[1]))' ${name}")
}

def condaVersion(name) {
    versionAfter("${name}-", 'ls /usr/local/conda-meta')
}
