include { headerIfEmpty } from '../shell'

process CNVPYTOR {
    tag { meta.id }
    label 'medium'
    label 'caller'
    container { image }

    input:
    tuple val(meta), path("${meta.id}.bam"), path(index)
    tuple path('reference.fa'), path('reference.fa.fai')
    val image

    output:
    tuple val(meta), val('cnvpytor'), path('cnvpytor.tsv'), val("${task.container}"), emit: calls

    script:
    """
    rm -rf depth.pytor
    run-cnvpytor ${meta.id}.bam reference.fa --sex ${meta.sex} --threads ${task.cpus} ${task.ext.args ?: ''} > cnvpytor.tsv
    ${headerIfEmpty('cnvpytor.tsv')}
    rm depth.pytor
    """

    stub:
    """
    touch cnvpytor.tsv
    """
}
