include { headerIfEmpty } from '../shell'

process DYSGU {
    tag { meta.id }
    label 'medium'
    label 'caller'
    container { image }

    input:
    tuple val(meta), path("${meta.id}.bam"), path(index)
    tuple path('reference.fa'), path('reference.fa.fai')
    path exclude
    val image

    output:
    tuple val(meta), val('dysgu'), path('dysgu.vcf.gz'), val("${task.container}"), emit: calls

    script:
    """
    rm -rf scratch
    dysgu run --procs ${task.cpus} --clean ${exclude ? "--exclude ${exclude}" : ''} ${task.ext.args ?: ''} \\
        -o dysgu.vcf reference.fa scratch ${meta.id}.bam 2>&1 | tee log.txt >&2
    if grep -qE 'No (reads|events) found' log.txt; then ${headerIfEmpty('dysgu.vcf')}; fi
    gzip -f dysgu.vcf
    """

    stub:
    """
    touch dysgu.vcf.gz
    """
}
