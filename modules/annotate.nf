include { flags } from './shell'

// Without genes or frequencies, it writes only the table.
process ANNOTATE {
    label 'process_single'
    container { core.image }

    input:
    path 'given.vcf.gz'
    path genes, stageAs: 'genes/*'
    tuple path(frequencies, stageAs: 'frequencies/*'), path(index, stageAs: 'frequencies/*')
    val core

    output:
    path 'cohort.*', arity: '1..*', emit: files

    script:
    """
    sv-weave annotate given.vcf.gz --table cohort.tsv ${genes || frequencies ? '--out cohort.vcf.gz' : ''} \\
        ${flags([genes: genes, frequencies: frequencies])} ${task.ext.args ?: ''}
    """

    stub:
    """
    touch cohort.tsv
    """
}
