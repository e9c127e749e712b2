#include "parsers/urdf.h"

#include <tinyxml2.h>

#include <cmath>

#include "base/fail.h"
#include "base/limits.h"
#include "parsers/words.h"

namespace kinetok {
namespace {

using XmlElement = tinyxml2::XMLElement;

/// Leaves `numbers` as they are if `element` or its attribute is absent.
void read_numbers(const XmlElement* element, const char* attribute, std::span<double> numbers) {
  const char* text = element != nullptr ? element->Attribute(attribute) : nullptr;
  if (text == nullptr) return;
  std::string_view rest = text;
  bool is_sound = true;
  for (double& number : numbers) {
    number = parse_number(take_word(rest)).value_or(NAN);
    is_sound = is_sound && std::abs(number) < 1e30;
  }
  if (is_sound && take_word(rest).empty()) return;
  fail("line ", element->GetLineNum(), ": expected ", count_text(std::ssize(numbers), "number"), " in ", attribute,
       ", found ", quote(text),
       std::string_view(text).find("${") != std::string_view::npos ? "; run xacro on the file first" : "");
}

/// The attribute of `owner`, or of its element `child` if that is given.
std::string required_text(const XmlElement& owner, const char* child, const char* attribute) {
  const XmlElement* element = child != nullptr ? owner.FirstChildElement(child) : &owner;
  const char* text = element != nullptr ? element->Attribute(attribute) : nullptr;
  if (text == nullptr)
    fail("line ", owner.GetLineNum(), ": this ", owner.Name(), " has no ", child != nullptr ? child : attribute);
  return text;
}

Urdf::Joint read_urdf_joint(const XmlElement& element) {
  Urdf::Joint joint{required_text(element, nullptr, "name"), required_text(element, nullptr, "type"),
                    required_text(element, "parent", "link"), required_text(element, "child", "link")};
  read_numbers(element.FirstChildElement("origin"), "xyz", joint.position);
  read_numbers(element.FirstChildElement("origin"), "rpy", joint.roll_pitch_yaw);
  read_numbers(element.FirstChildElement("axis"), "xyz", joint.axis);
  std::array<double, 2> limits{};
  read_numbers(element.FirstChildElement("limit"), "lower", {limits.data(), 1});
  read_numbers(element.FirstChildElement("limit"), "upper", {&limits[1], 1});
  // Exporters write two zeros for limits that nobody set.
  if (joint.type != "continuous" && limits[0] < limits[1]) joint.limits = limits;
  joint.mimics = element.FirstChildElement("mimic") != nullptr;
  return joint;
}

}  // namespace

Urdf parse_urdf(std::string_view text) {
  if (is_utf16(text)) fail("it is UTF-16 text; save it as UTF-8");
  tinyxml2::XMLDocument document;
  if (document.Parse(text.data(), text.size()) != tinyxml2::XML_SUCCESS)
    fail("line ", document.ErrorLineNum(), ": it is not well-formed XML: ", document.ErrorName());
  const XmlElement* robot = document.RootElement();
  if (robot == nullptr || std::string_view(robot->Name()) != "robot")
    fail("expected a URDF file, which holds a <robot>, found ", quote(robot != nullptr ? robot->Name() : "nothing"));
  Urdf urdf;
  for (const XmlElement* element = robot->FirstChildElement(); element != nullptr;
       element = element->NextSiblingElement()) {
    const std::string_view kind = element->Name();
    if (kind.starts_with("xacro:"))
      fail("line ", element->GetLineNum(), ": it has macros; run xacro on the file first");
    if (kind == "joint") urdf.joints.push_back(read_urdf_joint(*element));
    if (kind == "link") {
      const XmlElement* inertial = element->FirstChildElement("inertial");
      Urdf::Link& link = urdf.links.emplace_back(Urdf::Link{required_text(*element, nullptr, "name")});
      read_numbers(inertial != nullptr ? inertial->FirstChildElement("origin") : nullptr, "xyz", link.centre_of_mass);
    }
    if (std::ssize(urdf.joints) > limits::kJoints) fail("it has more than ", limits::kJoints, " joints");
  }
  return urdf;
}

}  // namespace kinetok
