include { headerIfEmpty ; versionAfter } from '../shell'

// task.ext.args is the bin size.
process CNVNATOR {
    tag { meta.id }
    label 'process_medium'
    label 'caller'
    container 'quay.io/biocontainers/cnvnator:0.4.1--py313h3ef7bf5_12'

    input:
    tuple val(meta), path("${meta.id}.bam"), path(index), path('exclude.bed'), path('include.bed')
    tuple path('reference.fa'), path('reference.fa.fai')

    output:
    tuple val(meta), val('cnvnator'), path('cnvnator.tsv'), val("${task.container}"), emit: calls
    tuple val('cnvnator'), eval("${versionAfter('CNVnator v', 'cnvnator')}"), emit: version

    script:
    """
    rm -rf depth.root
    export OMP_NUM_THREADS=${task.cpus}
    bin_bp=${task.ext.args ?: 150}
    cnvnator -root depth.root -chrom \$(cut -f 1 include.bed | uniq) -tree ${meta.id}.bam
    cnvnator -root depth.root -fasta reference.fa -his \$bin_bp
    cnvnator -root depth.root -stat \$bin_bp
    cnvnator -root depth.root -partition \$bin_bp
    cnvnator -root depth.root -call \$bin_bp > printed.txt
    grep -E '^(deletion|duplication)' printed.txt > cnvnator.tsv || [ ! -s printed.txt ]
    ${headerIfEmpty('cnvnator.tsv')}
    rm depth.root
    """

    stub:
    """
    touch cnvnator.tsv
    """
}
