include { flags } from './shell'

process REPORT {
    label 'process_medium'
    container { core.image }

    input:
    path 'run.json'
    path 'fused'
    path 'cohort.vcf.gz'
    path qc, stageAs: 'qc/*'
    path evaluation, stageAs: 'evaluation'
    path 'diagnosis'
    path 'targets.tsv'
    path reads, stageAs: 'reads/*'
    val core

    output:
    path 'report.html', emit: report
    path 'multiqc', emit: multiqc

    script:
    """
    sv-weave report fused --out report.html --multiqc multiqc --run run.json --threads ${task.cpus} \\
        --cohort cohort.vcf.gz --diagnosis diagnosis --targets targets.tsv ${flags([qc: qc ? 'qc' : null, evaluation: evaluation, reads: reads ? 'reads' : null])} \\
        ${task.ext.args ?: ''}
    """

    stub:
    """
    mkdir multiqc
    touch report.html
    """
}
