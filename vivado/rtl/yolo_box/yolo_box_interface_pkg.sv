// Generated from driver/yolobox/hw by `make generate`. Do not edit.
package yolo_box_interface_pkg;
  // No one module needs every constant.
  // verilator lint_off UNUSEDPARAM
  localparam int INTERFACE_VERSION = 1;
  localparam int ADDRESS_BITS = 14;
  localparam int PLANE_CELLS = 8192;
  localparam int SLOTS = 16;
  localparam int SLOT_WORDS = 16;
  localparam int SLOT_ANCHORS = 64;
  localparam int JOB_IMAGES = 256;
  localparam int QUEUE_DEPTH = 32;
  localparam int LOG_FRACTION = 17;
  localparam int LOG_BITS = 25;
  localparam int COST_OF_ZERO = 16777216;
  localparam int WEIGHT_FRACTION = 23;
  localparam int POSITION_FRACTION = 23;
  localparam int MANTISSA_FRACTION = 20;
  localparam int FIRST_SLOT_OFFSET = 'h20;
  localparam int SLOT_COUNT_OFFSET = 'h28;
  localparam int PACKET_RECORDS_OFFSET = 'h30;
  localparam int SLOTS_OFFSET = 'h400;
  localparam int IMAGE_SIZES_OFFSET = 'h800;
  localparam int ANCHORS_X_OFFSET = 'h1000;
  localparam int ANCHORS_Y_OFFSET = 'h2000;
  // verilator lint_on UNUSEDPARAM

  typedef struct packed {
    logic signed [24:0] reach_y;  // the same for y
    logic signed [24:0] reach_x;  // log2 of scale_x_y cells, in image sides
    logic signed [24:0] origin_y;  // the same for y
    logic signed [24:0] origin_x;  // (1 - scale_x_y) / 2 cells, as a position
    logic [31:0] step_y;  // 2^32 / whole grid's rows
    logic [31:0] step_x;  // 2^32 / whole grid's columns
    logic signed [31:0] score_threshold;  // a record's score has greater bits than this
    logic [23:0] cutoff_gain;  // 2^12 / (log2(e) * scale of a class byte)
    logic [24:0] score_limit;  // a passing score's cost is at most this
    logic [24:0] confidence_limit;  // a live cell's cost is below this
    logic [23:0] objectness_weight;  // 1 - iou_aware_factor
    logic signed [31:0] objectness_cutoff;  // least objectness key of a live cell
    logic [7:0] gain_shift;  // its shift, from which a float's exponent is taken
    logic [23:0] gain;  // mantissa of log2(e) * input scale
    logic [11:0] first_row;  // row of cell 0 in the whole grid
    logic [11:0] first_col;  // column of cell 0 in the whole grid
    logic [28:0] row_gain;  // ceil(2^28 / cols), which turns a cell into its row
    logic [12:0] cols;  // cells in a row
    logic [11:0] last_class;  // classes - 1
    logic [15:0] last_cell;  // rows * cols - 1
    logic [5:0] last_anchor;  // anchors - 1
    logic [7:0] last_image;  // images - 1
    logic sift;  // skip classes that cannot reach the score threshold
    logic sparse;  // send records, not the dense result
    logic clip;  // clip boxes to the image
    logic square_wh;  // size grows as sigmoid squared, not as exp
    logic iou_aware;  // IoU channels lead
    logic anchors_inner;  // a position's anchors lie together: NHWC
    logic interleaved;  // a cell's channels lie together: NHWC or NSHWC
    logic int8;  // elements are int8, not float32
  } slot_t;

  typedef struct packed {
    logic [31:0] head;
    logic [15:0] image;
    logic [15:0] anchor;
    logic [15:0] cell_id;
    logic [15:0] class_id;
    logic [31:0] score;
  } record_head_t;

  localparam logic [29:0] SOFTPLUS[512] = '{
    30'h1fd60000, 30'h1f7df80b, 30'h1f21f02c, 30'h1ecde864, 30'h1e71e0b1, 30'h1e19d915,
    30'h1dc1d18f, 30'h1d69ca1f, 30'h1d11c2c5, 30'h1cb9bb81, 30'h1c61b453, 30'h1c09ad3b,
    30'h1bb5a639, 30'h1b5d9f4c, 30'h1b059875, 30'h1aad91b4, 30'h1a598b09, 30'h1a018473,
    30'h19ad7df3, 30'h19597788, 30'h19057132, 30'h18ad6af1, 30'h185d64c6, 30'h18095eaf,
    30'h17b558ad, 30'h176152c0, 30'h17114ce8, 30'h16bd4724, 30'h166d4175, 30'h16213bda,
    30'h15cd3652, 30'h157d30df, 30'h152d2b80, 30'h14e12635, 30'h149520fd, 30'h14451bd8,
    30'h13f916c7, 30'h13ad11c9, 30'h13650cde, 30'h13150805, 30'h12cd0340, 30'h1284fe8d,
    30'h123cf9ec, 30'h11f4f55d, 30'h11acf0e0, 30'h1164ec75, 30'h1120e81c, 30'h10d8e3d4,
    30'h1094df9e, 30'h1054db79, 30'h100cd764, 30'hfd0d361, 30'hf88cf6d, 30'hf4ccb8b, 30'hf08c7b8,
    30'heccc3f6, 30'he88c043, 30'he50bca1, 30'he10b90d, 30'hdd4b589, 30'hd98b214, 30'hd5caeae,
    30'hd24ab57, 30'hce8a80e, 30'hcb0a4d4, 30'hc78a1a8, 30'hc449e8a, 30'hc089b79, 30'hbd89877,
    30'hba09581, 30'hb689299, 30'hb388fbf, 30'hb048cf1, 30'had48a30, 30'haa0877b, 30'ha7084d3,
    30'ha408237, 30'ha107fa7, 30'h9e47d23, 30'h9b47aaa, 30'h988783d, 30'h95875db, 30'h9307385,
    30'h9007139, 30'h8d86ef9, 30'h8b06cc3, 30'h8846a97, 30'h85c6876, 30'h838665f, 30'h80c6451,
    30'h7e4624e, 30'h7c06055, 30'h79c5e65, 30'h7785c7e, 30'h7505aa0, 30'h73058cc, 30'h7085700,
    30'h6e8553e, 30'h6c85384, 30'h6a451d2, 30'h6885029, 30'h6644e87, 30'h6444cee, 30'h6244b5d,
    30'h60849d4, 30'h5e84852, 30'h5cc46d8, 30'h5b04565, 30'h59443f9, 30'h5744294, 30'h55c4137,
    30'h5403fe0, 30'h5243e90, 30'h50c3d47, 30'h4f43c04, 30'h4d83ac7, 30'h4c03991, 30'h4a83861,
    30'h4903737, 30'h4783613, 30'h46434f5, 30'h44c33dc, 30'h43432c9, 30'h42031bc, 30'h40c30b4,
    30'h3f42fb1, 30'h3e42eb4, 30'h3cc2dbb, 30'h3bc2cc8, 30'h3a42bd9, 30'h3942af0, 30'h3842a0b,
    30'h36c292a, 30'h360284f, 30'h34c2777, 30'h33826a4, 30'h32c25d6, 30'h318250b, 30'h3082445,
    30'h2f82383, 30'h2ec22c5, 30'h2d8220a, 30'h2cc2154, 30'h2bc20a1, 30'h2b01ff2, 30'h2a01f46,
    30'h2941e9e, 30'h2841df9, 30'h2781d58, 30'h2681cba, 30'h2601c20, 30'h2501b88, 30'h2441af4,
    30'h23c1a63, 30'h22c19d4, 30'h2201949, 30'h21818c1, 30'h20c183b, 30'h20017b8, 30'h1f41738,
    30'h1ec16bb, 30'h1e01640, 30'h1d815c8, 30'h1cc1552, 30'h1c414df, 30'h1bc146e, 30'h1b013ff,
    30'h1a81393, 30'h1a01329, 30'h19412c1, 30'h190125c, 30'h18411f8, 30'h1801197, 30'h1741137,
    30'h17010da, 30'h164107e, 30'h1601025, 30'h1540fcd, 30'h1500f78, 30'h14c0f24, 30'h1400ed1,
    30'h13c0e81, 30'h1340e32, 30'h1300de5, 30'h1240d99, 30'h1240d50, 30'h11c0d07, 30'h1140cc0,
    30'h1100c7b, 30'h1080c37, 30'h1080bf5, 30'hfc0bb3, 30'hfc0b74, 30'hf40b35, 30'hec0af8,
    30'hec0abd, 30'he40a82, 30'he00a49, 30'hdc0a11, 30'hd809da, 30'hd009a4, 30'hd00970, 30'hc8093c,
    30'hc4090a, 30'hc408d9, 30'hbc08a8, 30'hb80879, 30'hb4084b, 30'hb0081e, 30'hb007f2, 30'ha807c6,
    30'ha8079c, 30'ha00772, 30'ha0074a, 30'h9c0722, 30'h9806fb, 30'h9806d5, 30'h9006af, 30'h90068b,
    30'h8c0667, 30'h880644, 30'h880622, 30'h800600, 30'h8005e0, 30'h8005c0, 30'h7c05a0, 30'h780581,
    30'h740563, 30'h740546, 30'h700529, 30'h70050d, 30'h6c04f1, 30'h6804d6, 30'h6804bc, 30'h6404a2,
    30'h640489, 30'h640470, 30'h5c0457, 30'h600440, 30'h580428, 30'h5c0412, 30'h5403fb, 30'h5803e6,
    30'h5003d0, 30'h5403bc, 30'h5003a7, 30'h4c0393, 30'h500380, 30'h48036c, 30'h4c035a, 30'h480347,
    30'h440335, 30'h440324, 30'h440313, 30'h440302, 30'h4002f1, 30'h4002e1, 30'h3c02d1, 30'h3c02c2,
    30'h3c02b3, 30'h3802a4, 30'h380296, 30'h380288, 30'h38027a, 30'h34026c, 30'h34025f, 30'h340252,
    30'h300245, 30'h300239, 30'h30022d, 30'h300221, 30'h2c0215, 30'h30020a, 30'h2801fe, 30'h2c01f4,
    30'h2c01e9, 30'h2801de, 30'h2801d4, 30'h2801ca, 30'h2401c0, 30'h2801b7, 30'h2401ad, 30'h2401a4,
    30'h24019b, 30'h200192, 30'h24018a, 30'h200181, 30'h200179, 30'h200171, 30'h200169, 30'h1c0161,
    30'h20015a, 30'h1c0152, 30'h1c014b, 30'h1c0144, 30'h1c013d, 30'h180136, 30'h1c0130, 30'h180129,
    30'h180123, 30'h1c011d, 30'h140116, 30'h180111, 30'h18010b, 30'h180105, 30'h1400ff, 30'h1400fa,
    30'h1800f5, 30'h1400ef, 30'h1400ea, 30'h1400e5, 30'h1400e0, 30'h1000db, 30'h1400d7, 30'h1000d2,
    30'h1400ce, 30'h1000c9, 30'h1000c5, 30'h1000c1, 30'h1000bd, 30'h1000b9, 30'h1000b5, 30'h1000b1,
    30'h1000ad, 30'hc00a9, 30'h1000a6, 30'hc00a2, 30'h10009f, 30'hc009b, 30'hc0098, 30'h100095,
    30'hc0091, 30'hc008e, 30'hc008b, 30'hc0088, 30'h80085, 30'hc0083, 30'hc0080, 30'hc007d,
    30'h8007a, 30'hc0078, 30'h80075, 30'hc0073, 30'h80070, 30'hc006e, 30'h8006b, 30'h80069,
    30'h80067, 30'h80065, 30'hc0063, 30'h80060, 30'h8005e, 30'h8005c, 30'h8005a, 30'h40058,
    30'h80057, 30'h80055, 30'h80053, 30'h80051, 30'h4004f, 30'h8004e, 30'h8004c, 30'h4004a,
    30'h80049, 30'h40047, 30'h80046, 30'h40044, 30'h80043, 30'h40041, 30'h40040, 30'h8003f,
    30'h4003d, 30'h4003c, 30'h8003b, 30'h40039, 30'h40038, 30'h40037, 30'h40036, 30'h80035,
    30'h40033, 30'h40032, 30'h40031, 30'h40030, 30'h4002f, 30'h4002e, 30'h4002d, 30'h4002c,
    30'h4002b, 30'h4002a, 30'h29, 30'h40029, 30'h40028, 30'h40027, 30'h40026, 30'h40025, 30'h24,
    30'h40024, 30'h40023, 30'h40022, 30'h21, 30'h40021, 30'h40020, 30'h1f, 30'h4001f, 30'h4001e,
    30'h1d, 30'h4001d, 30'h4001c, 30'h1b, 30'h4001b, 30'h1a, 30'h4001a, 30'h19, 30'h40019, 30'h18,
    30'h40018, 30'h17, 30'h40017, 30'h16, 30'h40016, 30'h15, 30'h40015, 30'h14, 30'h40014, 30'h13,
    30'h13, 30'h40013, 30'h12, 30'h40012, 30'h11, 30'h11, 30'h40011, 30'h10, 30'h10, 30'h40010,
    30'hf, 30'hf, 30'h4000f, 30'he, 30'he, 30'h4000e, 30'hd, 30'hd, 30'hd, 30'h4000d, 30'hc, 30'hc,
    30'hc, 30'h4000c, 30'hb, 30'hb, 30'hb, 30'h4000b, 30'ha, 30'ha, 30'ha, 30'h4000a, 30'h9, 30'h9,
    30'h9, 30'h9, 30'h9, 30'h40009, 30'h8, 30'h8, 30'h8, 30'h8, 30'h40008, 30'h7, 30'h7, 30'h7,
    30'h7, 30'h7, 30'h7, 30'h40007, 30'h6, 30'h6, 30'h6, 30'h6, 30'h6, 30'h6, 30'h6, 30'h40006,
    30'h5, 30'h5, 30'h5, 30'h5, 30'h5, 30'h5, 30'h5, 30'h5, 30'h40005, 30'h4, 30'h4, 30'h4, 30'h4,
    30'h4, 30'h4, 30'h4, 30'h4, 30'h4, 30'h4, 30'h4, 30'h40004, 30'h3, 30'h3, 30'h3, 30'h3, 30'h3,
    30'h3, 30'h3, 30'h3
  };

  localparam logic [32:0] EXP2[256] = '{
    33'hb1b00000, 33'hb2300b1b, 33'hb2a0163e, 33'hb3202168, 33'hb3a02c9a, 33'hb42037d4,
    33'hb4904316, 33'hb5204e5f, 33'hb59059b1, 33'hb610650a, 33'hb690706b, 33'hb7107bd4,
    33'hb7908745, 33'hb81092be, 33'hb8909e3f, 33'hb900a9c8, 33'hb990b558, 33'hba10c0f1,
    33'hba90cc92, 33'hbb10d83b, 33'hbb90e3ec, 33'hbc20efa5, 33'hbc90fb67, 33'hbd210730,
    33'hbda11302, 33'hbe211edc, 33'hbea12abe, 33'hbf3136a8, 33'hbfb1429b, 33'hc0314e96,
    33'hc0b15a99, 33'hc14166a4, 33'hc1d172b8, 33'hc2417ed5, 33'hc2d18af9, 33'hc3619726,
    33'hc3e1a35c, 33'hc471af9a, 33'hc4f1bbe1, 33'hc571c830, 33'hc601d487, 33'hc691e0e7,
    33'hc721ed50, 33'hc7a1f9c2, 33'hc822063c, 33'hc8c212be, 33'hc9421f4a, 33'hc9c22bde,
    33'hca62387a, 33'hcae24520, 33'hcb7251ce, 33'hcc025e85, 33'hcc926b45, 33'hcd22780e,
    33'hcda284e0, 33'hce4291ba, 33'hcec29e9e, 33'hcf62ab8a, 33'hcfe2b880, 33'hd082c57e,
    33'hd102d286, 33'hd1a2df96, 33'hd222ecb0, 33'hd2c2f9d2, 33'hd35306fe, 33'hd3e31433,
    33'hd4732171, 33'hd5132eb8, 33'hd5933c09, 33'hd6334962, 33'hd6d356c5, 33'hd7536432,
    33'hd7f371a7, 33'hd8837f26, 33'hd9238cae, 33'hd9b39a40, 33'hda53a7db, 33'hdae3b580,
    33'hdb73c32e, 33'hdc13d0e5, 33'hdcb3dea6, 33'hdd43ec71, 33'hdde3fa45, 33'hde740823,
    33'hdf14160a, 33'hdfb423fb, 33'he04431f6, 33'he0e43ffa, 33'he1844e08, 33'he2245c20,
    33'he2b46a42, 33'he364786d, 33'he3f486a3, 33'he49494e2, 33'he534a32b, 33'he5d4b17e,
    33'he674bfdb, 33'he714ce42, 33'he7b4dcb3, 33'he844eb2e, 33'he8f4f9b2, 33'he9a50841,
    33'hea3516db, 33'head5257e, 33'heb85342b, 33'hec2542e3, 33'hecc551a5, 33'hed656071,
    33'hee156f47, 33'heeb57e28, 33'hef558d13, 33'hf0059c08, 33'hf0a5ab08, 33'hf155ba12,
    33'hf1f5c927, 33'hf295d846, 33'hf345e76f, 33'hf3f5f6a3, 33'hf49605e2, 33'hf546152b,
    33'hf5e6247f, 33'hf69633dd, 33'hf7464346, 33'hf7f652ba, 33'hf8966239, 33'hf94671c2,
    33'hf9f68156, 33'hfa9690f5, 33'hfb56a09e, 33'hfbf6b053, 33'hfcb6c012, 33'hfd56cfdd,
    33'hfe16dfb2, 33'hfeb6ef93, 33'hff66ff7e, 33'h100270f74, 33'h100d71f76, 33'h101772f83,
    33'h102373f9a, 33'h102e74fbd, 33'h103a75feb, 33'h104477025, 33'h105078069, 33'h105b790b9,
    33'h10677a114, 33'h10727b17b, 33'h107d7c1ed, 33'h10897d26a, 33'h10957e2f3, 33'h109f7f388,
    33'h10ac80427, 33'h10b7814d3, 33'h10c28258a, 33'h10ce8364c, 33'h10da8471a, 33'h10e6857f4,
    33'h10f1868da, 33'h10fd879cb, 33'h110988ac8, 33'h111489bd1, 33'h11218ace5, 33'h112c8be06,
    33'h11388cf32, 33'h11458e06a, 33'h11508f1af, 33'h115c902ff, 33'h11689145b, 33'h1175925c3,
    33'h118093738, 33'h118d948b8, 33'h119995a45, 33'h11a596bde, 33'h11b197d83, 33'h11bd98f34,
    33'h11ca9a0f1, 33'h11d79b2bb, 33'h11e29c492, 33'h11ef9d674, 33'h11fc9e863, 33'h12079fa5f,
    33'h1215a0c66, 33'h1221a1e7b, 33'h122ea309c, 33'h123aa42ca, 33'h1247a5504, 33'h1253a674b,
    33'h1260a799e, 33'h126da8bfe, 33'h127aa9e6b, 33'h1287ab0e5, 33'h1293ac36c, 33'h12a1ad5ff,
    33'h12adae8a0, 33'h12baafb4d, 33'h12c7b0e07, 33'h12d5b20ce, 33'h12e1b33a3, 33'h12efb4684,
    33'h12fbb5973, 33'h1309b6c6e, 33'h1316b7f77, 33'h1323b928d, 33'h1331ba5b0, 33'h133ebb8e1,
    33'h134bbcc1f, 33'h1358bdf6a, 33'h1366bf2c2, 33'h1374c0628, 33'h1381c199c, 33'h138ec2d1d,
    33'h139cc40ab, 33'h13aac5447, 33'h13b8c67f1, 33'h13c5c7ba9, 33'h13d2c8f6e, 33'h13e1ca340,
    33'h13eecb721, 33'h13fcccb0f, 33'h140acdf0b, 33'h1418cf315, 33'h1426d072d, 33'h1434d1b53,
    33'h1442d2f87, 33'h1450d43c9, 33'h145ed5819, 33'h146cd6c77, 33'h147ad80e3, 33'h1489d955d,
    33'h1497da9e6, 33'h14a5dbe7d, 33'h14b3dd322, 33'h14c2de7d5, 33'h14d0dfc97, 33'h14dfe1167,
    33'h14ede2646, 33'h14fce3b33, 33'h150ae502f, 33'h1519e6539, 33'h1527e7a52, 33'h1537e8f79,
    33'h1545ea4b0, 33'h1553eb9f5, 33'h1563ecf48, 33'h1571ee4ab, 33'h1580efa1c, 33'h158ff0f9c,
    33'h159ef252b, 33'h15adf3ac9, 33'h15bcf5076, 33'h15ccf6632, 33'h15daf7bfe, 33'h15eaf91d8,
    33'h15f8fa7c2, 33'h1608fbdba, 33'h1617fd3c2, 33'h1627fe9d9
  };

  localparam logic [7:0] CUTOFF[64] = '{
    8'h91, 8'h72, 8'h61, 8'h54, 8'h4b, 8'h44, 8'h3d, 8'h38, 8'h34, 8'h30, 8'h2c, 8'h29, 8'h26,
    8'h24, 8'h22, 8'h20, 8'h1e, 8'h1c, 8'h1a, 8'h19, 8'h17, 8'h16, 8'h15, 8'h14, 8'h13, 8'h12,
    8'h11, 8'h10, 8'hf, 8'he, 8'hd, 8'hd, 8'hc, 8'hc, 8'hb, 8'ha, 8'ha, 8'h9, 8'h9, 8'h8, 8'h8,
    8'h8, 8'h7, 8'h7, 8'h7, 8'h6, 8'h6, 8'h6, 8'h5, 8'h5, 8'h5, 8'h5, 8'h4, 8'h4, 8'h4, 8'h4, 8'h4,
    8'h3, 8'h3, 8'h3, 8'h3, 8'h3, 8'h3, 8'h2
  };
endpackage
