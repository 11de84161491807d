include { condaVersion } from '../shell'

process BREAKDANCER {
    tag { meta.id }
    label 'process_low'
    label 'process_long'
    label 'serial'
    label 'caller'
    container 'quay.io/biocontainers/breakdancer:1.4.5--pl5321h264e753_11'

    input:
    tuple val(meta), path("${meta.id}.bam"), path(index), path('exclude.bed'), path('include.bed')
    tuple path('reference.fa'), path('reference.fa.fai')

    output:
    tuple val(meta), val('breakdancer'), path('breakdancer.tsv'), val("${task.container}"), emit: calls
    tuple val('breakdancer'), eval("${condaVersion('breakdancer')}"), emit: version

    script:
    """
    bam2cfg.pl -q 30 -n 10000 ${meta.id}.bam > libraries.cfg
    breakdancer-max ${task.ext.args ?: ''} libraries.cfg > breakdancer.tsv
    """

    stub:
    """
    touch breakdancer.tsv
    """
}
