include { flags } from './shell'

process REPORT {
    label 'medium'
    container { core.image }

    input:
    stdin
    path 'fused'
    tuple path(cohort), path(index)
    path qc, stageAs: 'qc/*'
    path evaluation, stageAs: 'evaluation'
    path 'diagnosis'
    path 'targets.tsv'
    val core

    output:
    path 'report.html', emit: report
    path 'multiqc', emit: multiqc
    path 'run.json', emit: run

    script:
    """
    cat > run.json
    sv-weave report fused --out report.html --multiqc multiqc --run run.json --threads ${task.cpus} \\
        --cohort ${cohort} --diagnosis diagnosis --targets targets.tsv ${flags([qc: qc ? 'qc' : null, evaluation: evaluation])}
    """

    stub:
    """
    mkdir multiqc
    touch report.html run.json
    """
}
