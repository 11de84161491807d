include { headerIfEmpty ; versionAfter } from '../shell'

// task.ext.args is the bin size.
process CNVNATOR {
    tag { meta.id }
    label 'process_medium'
    label 'caller'
    container 'quay.io/biocontainers/cnvnator:0.4.1--py312h99c8fb2_11'

    input:
    tuple val(meta), path("${meta.id}.bam"), path(index), path('exclude.bed'), path('include.bed')
    tuple path('reference.fa'), path('reference.fa.fai')

    output:
    tuple val(meta), val('cnvnator'), path('cnvnator.tsv'), val("${task.container}"), emit: calls
    tuple val('cnvnator'), eval("${versionAfter('CNVnator v', 'cnvnator')}"), emit: version

    script:
    """
    rm -rf depth.root contigs
    export OMP_NUM_THREADS=${task.cpus}
    bin_bp=${task.ext.args ?: 150}

    # It takes at most 1,000 contig names. Its -fasta option finds no contig whose title lacks a space, so each gets a file.
    awk 'NR == FNR { called[\$1]; next } \$1 in called' include.bed reference.fa.fai \\
        | sort -s -k 2,2nr | awk 'NR <= 1000 { print \$1 }' > contigs.txt
    mkdir contigs
    awk 'NR == FNR { called[">" \$1]; next }
        /^>/ { if (out) close(out); out = \$1 in called ? "contigs/" substr(\$1, 2) ".fa" : "" }
        out { print > out }' contigs.txt reference.fa

    {
        cnvnator -root depth.root -chrom \$(< contigs.txt) -tree ${meta.id}.bam
        cnvnator -root depth.root -d contigs -his \$bin_bp
        cnvnator -root depth.root -stat \$bin_bp
        cnvnator -root depth.root -partition \$bin_bp
        cnvnator -root depth.root -call \$bin_bp > printed.txt
    } 2>&1 | tee log.txt >&2

    # It exits 0 when an earlier step has left it nothing to work on.
    if grep -qE "Can't find (directory|any histograms)" log.txt; then exit 1; fi
    awk '/^(deletion|duplication)\\t/' printed.txt > cnvnator.tsv
    ${headerIfEmpty('cnvnator.tsv')}
    rm -r depth.root contigs
    """

    stub:
    """
    touch cnvnator.tsv
    """
}
