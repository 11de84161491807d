include { headerIfEmpty ; pythonVersion } from '../shell'

process CNVPYTOR {
    tag { meta.id }
    label 'process_medium'
    label 'caller'
    container { image }

    input:
    tuple val(meta), path("${meta.id}.bam"), path(index), path('exclude.bed'), path('include.bed')
    tuple path('reference.fa'), path('reference.fa.fai')
    val image

    output:
    tuple val(meta), val('cnvpytor'), path('cnvpytor.tsv'), val("${task.container}"), emit: calls
    tuple val('cnvpytor'), eval("${pythonVersion('cnvpytor')}"), emit: version

    script:
    """
    rm -rf depth.pytor
    run-cnvpytor ${meta.id}.bam reference.fa include.bed --sex ${meta.sex} --threads ${task.cpus} ${task.ext.args ?: ''} > cnvpytor.tsv
    ${headerIfEmpty('cnvpytor.tsv')}
    rm depth.pytor
    """

    stub:
    """
    touch cnvpytor.tsv
    """
}
