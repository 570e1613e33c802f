// Finds a first example of each form, then takes a random walk from it for variety.
#include "commands.h"
#include "mutator.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/MC/MCInstrInfo.h"
#include "llvm/Support/raw_ostream.h"
#include <map>

using namespace llvm;

namespace oracle {
namespace {

/// The first word of a family of formats, in any generation.
struct OpcodeSpace {
  uint32_t FixedBits, OpcodeAndModeBits;
};

constexpr OpcodeSpace OpcodeSpaces[] = {
    {0x00000000, 0x7e000000}, // VOP2
    {0x7e000000, 0x0001fe00}, // VOP1
    {0x7c000000, 0x01fe0000}, // VOPC
    {0x80000000, 0x3f800000}, // SOP2, SOPK
    {0xbe800000, 0x0000ff00}, // SOP1
    {0xbf000000, 0x00ff0000}, // SOPC, SOPP
    {0xc0000000, 0x3fff0000}, // VOP3, VOP3P, VOPD, interpolation, DS, MUBUF, MIMG, EXP, older SMEM
    {0xcf000000, 0x00fff000}, // VOPD3
    {0xdc000000, 0x01ffc000}, // FLAT
    {0xe8000000, 0x00078000}, // MTBUF
    {0xf4000000, 0x0007e000}, // GFX12 SMEM
    {0xc4000000, 0x003fc000}, // VBUFFER
    {0xec000000, 0x033fc000}, // VFLAT
    {0xd0000000, 0x003fc000}, // VIMAGE
    {0xe4000000, 0x003fc000}, // VSAMPLE
    {0xf0000001, 0x01fc0006}, // MIMG with NSA
};

/// s0, v2, and the markers of a literal, SDWA, DPP16, DPP8 and DPP8 with FI.
constexpr unsigned FirstSources[] = {0, 0x102, 0xff, 0xf9, 0xfa, 0xe9, 0xea};

constexpr unsigned MaxSeeds = 16;

struct Form {
  std::vector<Row> Rows;
  /// Starting points until there is a row. They decode, but may be illegal.
  std::vector<Row> Seeds;
  /// How often the form turned up while the sweep was looking for another.
  unsigned ChanceTries = 0;
  /// With no rows, this marks a twin: its text assembles, but to another form.
  bool Assembles = false;
};

bool hasComment(const Answer &Printed) { return StringRef(Printed.Value.Text).contains("/*"); }

class Sweep {
public:
  Sweep(Machine &Llvm, unsigned RowsPerForm, unsigned Patience)
      : Llvm(Llvm), Random(Llvm), RowsPerForm(RowsPerForm), Patience(Patience),
        FormOfOpcode(Llvm.instructions().getNumOpcodes()) {}

  void run() {
    if (Llvm.hasDisassembler())
      for (OpcodeSpace Space : OpcodeSpaces)
        walkOpcodeSpace(Space);
    for (unsigned Opcode = 0; Opcode < FormOfOpcode.size(); ++Opcode)
      tryDescriptor(Opcode);
    // Exploring one form may queue others.
    for (size_t Next = 0; Next < Queue.size(); ++Next)
      explore(*Queue[Next]);
    for (auto &[Name, Found] : Forms)
      for (const Row &Example : Found.Rows)
        outs() << join_items("\t", "ok", hex(Example.Bytes), Example.Text, Name) << "\n";
  }

private:
  /// The form of `Example`, which becomes one of its seeds if it needs more.
  Form &meet(const Row &Example) {
    Form *&Known = FormOfOpcode[Example.Inst.getOpcode()];
    if (!Known)
      Known = &Forms[Llvm.formName(Example.Inst.getOpcode())];
    if (Known->Seeds.empty())
      Queue.push_back(Known);
    if (Known->Rows.empty() && Known->Seeds.size() < MaxSeeds)
      Known->Seeds.push_back(Example);
    return *Known;
  }

  /// Assembles the candidate's text, which clears ignored bits, and keeps what then round-trips.
  void offer(const Row &Candidate) {
    Answer First = Llvm.printed({Outcome::Ok, {}, Candidate});
    if (!First || hasComment(First))
      return;
    Answer Assembled = Llvm.assemble(First.Value.Text);
    if (Assembled.Kind == Outcome::Refused)
      reportRefusal(First.Value, Assembled.Message);
    if (!Assembled)
      return;
    meet(Candidate).Assembles = true;

    const std::string &Bytes = Assembled.Value.Bytes;
    Answer Second = Llvm.printed(Llvm.hasDisassembler() ? Llvm.decode(Bytes) : Assembled);
    if (!Second || hasComment(Second) || Second.Value.Bytes != Bytes)
      return;
    if (Second.Value.Text != First.Value.Text)
      Assembled = Llvm.assemble(Second.Value.Text);
    if (Assembled && Assembled.Message.empty() && Assembled.Value.Bytes == Second.Value.Bytes)
      keep(Second.Value);
  }

  void keep(const Row &Example) {
    // Such a row is mutated through its operands, and an expression would not live that long.
    if (!Llvm.hasDisassembler() && any_of(Example.Inst, std::mem_fn(&MCOperand::isExpr)))
      return;
    std::vector<Row> &Rows = meet(Example).Rows;
    if (Rows.size() < RowsPerForm &&
        none_of(Rows, [&](const Row &Kept) { return Kept.Bytes == Example.Bytes; }))
      Rows.push_back(Example);
  }

  void reportRefusal(const Row &Example, const std::string &Message) {
    if (Refusals.insert(Message + Llvm.formName(Example.Inst.getOpcode())).second)
      outs() << join_items("\t", "refused", Example.Text, Message) << "\n";
  }

  /// Offers `Bytes` if they are of the wanted form, or of one that has no row yet.
  void probe(StringRef Bytes, const Form *Wanted = nullptr) {
    Llvm.releaseMemory();
    Answer Decoded = Llvm.decode(Bytes);
    if (!Decoded)
      return;
    Form &Met = meet(Decoded.Value);
    if (&Met == Wanted || (Met.Rows.empty() && ++Met.ChanceTries < 10 + Patience / 10))
      offer(Decoded.Value);
  }

  void probeOperands(const MCInst &Inst) {
    Llvm.releaseMemory();
    offer({{}, {}, Inst});
  }

  void walkOpcodeSpace(OpcodeSpace Space) {
    unsigned FirstSourceOffset = Space.FixedBits >> 30 == 3 ? 32 : 0;
    uint32_t Subset = 0;
    do {
      for (unsigned Source : FirstSources) {
        std::string Bytes(MaxInstructionBytes, 0);
        setBits(Bytes, 0, 32, Space.FixedBits | Subset);
        setBits(Bytes, FirstSourceOffset, 9, Source);
        probe(Bytes);
        probe(Random.mutateBytes(Bytes.substr(0, 8)));
        setBits(Bytes, 41, 9, 0x104); // src1 = v4
        probe(Bytes);
        setBits(Bytes, 50, 9, 0x108); // src2 = v8
        probe(Bytes);
        setBits(Bytes, 57, 7, 124); // SMEM's soffset = null, or VOP3P's op_sel_hi all set
        probe(Bytes);
      }
      Subset = (Subset - Space.OpcodeAndModeBits) & Space.OpcodeAndModeBits;
    } while (Subset != 0);
  }

  /// Descriptors reach forms with many fixed bits, such as the scaled matrix instructions, and are
  /// the only source on GFX6 and GFX7.
  void tryDescriptor(unsigned Opcode) {
    if (Llvm.instructions().get(Opcode).isPseudo())
      return;
    if (Llvm.hasDisassembler()) {
      for (unsigned Attempt = 0; Attempt < 3; ++Attempt)
        if (Answer Encoded = Llvm.encode(Random.fromDescriptor(Opcode, Attempt)))
          probe(Encoded.Value.Bytes.append(4, 0));
    } else if (isEarlyOpcode(Llvm.instructions().getName(Opcode))) {
      for (unsigned Attempt = 0; Attempt < 12; ++Attempt) {
        MCInst Inst = Random.fromDescriptor(Opcode, Attempt);
        if (Form &Met = meet({{}, {}, Inst}); Met.Rows.empty())
          probeOperands(Inst);
      }
    }
  }

  static bool isEarlyOpcode(StringRef Name) {
    return Name.contains("_gfx6") || Name.contains("_gfx7") || Name.ends_with("_si") ||
           Name.ends_with("_ci") || (Name.starts_with("IMAGE_") && !Name.contains("_gfx"));
  }

  void explore(Form &Wanted) {
    auto Latest = [&] {
      return Wanted.Rows.empty() ? Wanted.Seeds[Random.below(Wanted.Seeds.size())]
                                 : Wanted.Rows.back();
    };
    // Persist with a form that is hard to satisfy, but not with a twin.
    auto Limit = [&] { return Wanted.Assembles && Wanted.Rows.empty() ? Patience / 8 : Patience; };
    for (unsigned Step = 0; Step < Limit() && Wanted.Rows.size() < RowsPerForm; ++Step) {
      if (Llvm.hasDisassembler())
        probe(Random.mutateBytes(Latest().Bytes), &Wanted);
      else
        probeOperands(Random.mutateOperands(Latest().Inst));
    }
    // Other forms are often one bit away.
    for (unsigned Bit = 0; Llvm.hasDisassembler() && Bit < Latest().Bytes.size() * 8; ++Bit) {
      std::string Bytes = Latest().Bytes.append(MaxInstructionBytes, 0);
      Bytes[Bit / 8] ^= 1 << Bit % 8;
      probe(Bytes);
    }
  }

  Machine &Llvm;
  Mutator Random;
  unsigned RowsPerForm, Patience;
  std::map<std::string, Form> Forms;
  std::vector<Form *> FormOfOpcode;
  std::vector<Form *> Queue;
  StringSet<> Refusals;
};

} // namespace

int sweep(Machine &Llvm, unsigned RowsPerForm, unsigned Patience) {
  Sweep(Llvm, RowsPerForm, Patience).run();
  return 0;
}

} // namespace oracle
