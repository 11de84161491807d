include { headerIfEmpty ; pythonVersion } from '../shell'

// One process only: dysgu does not check whether its workers finished.
process DYSGU {
    tag { meta.id }
    label 'process_low'
    label 'process_long'
    label 'serial'
    label 'caller'
    container { image }

    input:
    tuple val(meta), path("${meta.id}.bam"), path(index), path('exclude.bed'), path('include.bed')
    tuple path('reference.fa'), path('reference.fa.fai')
    val image

    output:
    tuple val(meta), val('dysgu'), path('dysgu.vcf.gz'), val("${task.container}"), emit: calls
    tuple val('dysgu'), eval("${pythonVersion('dysgu')}"), emit: version

    script:
    """
    rm -rf scratch
    dysgu run --procs 1 --clean --search include.bed ${task.ext.args ?: ''} \\
        -o dysgu.vcf reference.fa scratch ${meta.id}.bam 2>&1 | tee log.txt >&2
    if grep -qE 'No (reads|events) found' log.txt; then ${headerIfEmpty('dysgu.vcf')}; fi
    gzip -f dysgu.vcf
    """

    stub:
    """
    touch dysgu.vcf.gz
    """
}
