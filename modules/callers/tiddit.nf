include { versionAfter } from '../shell'

// One thread only: with more, TIDDIT 3.6.1 copies all its clusters for each contig.
process TIDDIT {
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
    tuple val(meta), val('tiddit'), path('tiddit.vcf.gz'), val("${task.container}"), emit: calls
    tuple val('tiddit'), eval("${versionAfter('##source=TIDDIT-', 'gzip -cd tiddit.vcf.gz')}"), emit: version

    script:
    """
    rm -rf tiddit_tiddit
    # Its memory grows with the number of contigs times the number that it calls, so it is told the shortest of those.
    shortest=\$(awk 'NR == FNR { called[\$1]; next } \$1 in called && (!bp || \$2 < bp) { bp = \$2 } END { print bp }' include.bed reference.fa.fai)
    run-tiddit include.bed --sv --skip_assembly --min_contig \$shortest --threads 1 ${task.ext.args ?: ''} \\
        --bam ${meta.id}.bam --ref reference.fa -o tiddit
    gzip -f tiddit.vcf
    rm -r tiddit_tiddit
    """

    stub:
    """
    touch tiddit.vcf.gz
    """
}
