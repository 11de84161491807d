include { flags } from './shell'

process PRIMERS {
    label 'process_medium'
    container { core.image }

    input:
    path 'targets.tsv'
    tuple path(fasta, stageAs: 'reference.fa'), path(fai, stageAs: 'reference.fa.fai')
    path alt, stageAs: 'reference.fa.alt'
    path index, stageAs: 'bwa/*'
    tuple path(snps, stageAs: 'snps.vcf.gz'), path(snps_index, stageAs: 'snps.vcf.gz.tbi')
    val core

    output:
    path 'assays.tsv', emit: assays
    path 'order.csv', emit: order

    script:
    """
    bwt=(bwa/*.bwt)
    sv-weave primers targets.tsv --out assays.tsv --order order.csv --threads ${task.cpus} \\
        ${flags([fasta: fasta, snps: snps])} ${index ? '--bwa-index "${bwt%.bwt}"' : ''} ${task.ext.args ?: ''}
    """

    stub:
    """
    touch assays.tsv order.csv
    """
}
