// Input for the callers' tests: one simulated sample, aligned. It has a deletion at chr1:293516-302227.

include { SIMULATE } from '../../modules/simulate'
include { ALIGN } from '../../subworkflows/align'
include { IMAGES } from '../../subworkflows/images'

workflow ALIGNED {
    take:
    caller

    main:
    ch_images = IMAGES(channel.of('core', 'bwa', caller), null, 'build')
    ch_core = ch_images.map { images -> [image: images.core] }
    ch_data = SIMULATE('reads', ch_core)
    ch_samples = ch_data.flatMap { data ->
        def lane = [data.resolve('ben/L1_R1.fastq.gz'), data.resolve('ben/L1_R2.fastq.gz')]
        [[meta: [id: 'ben', name: 'ben', sex: null], lanes: [lane], has_reads: true, callers: [caller]]]
    }
    ch_fasta = ch_data.map { data -> data.resolve('reference.fa') }
    ALIGN(ch_samples, ch_fasta, ch_images.map { images -> images.bwa }, ch_core, [chunk_pairs: 1000000, skip_auto_exclusion: false])

    emit:
    alignment = ALIGN.out.alignments.join(ALIGN.out.regions)
    reference = ALIGN.out.reference
    image = ch_images.map { images -> images[caller] }
}
