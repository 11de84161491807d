include { condaVersion ; headerIfEmpty } from '../shell'

process CNMOPS {
    tag { meta.id }
    label 'process_low'
    label 'process_long'
    label 'serial'
    label 'caller'
    container 'quay.io/biocontainers/bioconductor-cn.mops:1.52.0--r44he5774e6_1'

    input:
    tuple val(meta), path("${meta.id}.bam"), path(index), path('exclude.bed'), path('include.bed')
    tuple path('reference.fa'), path('reference.fa.fai')

    output:
    tuple val(meta), val('cnmops'), path('cnmops.tsv'), val("${task.container}"), emit: calls
    tuple val('cnmops'), eval("${condaVersion('bioconductor-cn.mops')}"), emit: version

    script:
    """
    run-cnmops ${meta.id}.bam ${meta.sex} ${task.ext.args ?: 1000} > cnmops.tsv
    ${headerIfEmpty('cnmops.tsv')}
    """

    stub:
    """
    touch cnmops.tsv
    """
}
